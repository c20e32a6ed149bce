"""Which methods a comparison runs, and what they are all told."""

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from inspect import signature
from typing import Any

from castle import algorithms
from castle.common import BaseLearner

from castle_rit.analysis.peer_fits import AFTERWARDS
from castle_rit.analysis.peers import FLOORS, PEERS, known_paths
from castle_rit.host.foreign import borrowed_global_state, check_learner
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.options import constraints_from
from castle_rit.host.wrapper import RIT
from castle_rit.values.blocks import EncodedTable, complete_mask


def fitting_peers(table: EncodedTable) -> list[str]:
    structure = table.structure
    fits = (
        not complete_mask(table.blocks).all(),
        structure.times is not None,
        structure.environments is not None,
    )
    return [name for name, wanted in zip(["MVPC", "VAR-LiNGAM", "CD-NOD"], fits) if wanted]


def labelled_methods(methods: Any, seed: int) -> dict[str, str | BaseLearner]:
    if isinstance(methods, str | BaseLearner):
        methods = [methods]
    pairs = methods.items() if isinstance(methods, Mapping) else ((None, m) for m in methods)
    chosen: dict[str, str | BaseLearner] = {}
    for label, method in pairs:
        if label is None:
            label = method if isinstance(method, str) else _name_of(method)
        if isinstance(method, str) and method not in PEERS:
            method = _by_name(method, seed)
        if not isinstance(method, str):
            check_learner(method)
        unique, copies = str(label), 1
        while unique in chosen or unique in FLOORS:
            copies += 1
            unique = f"{label} ({copies})"
        chosen[unique] = method
    return chosen


def _name_of(learner: object) -> str:
    name = type(learner).__name__
    if isinstance(learner, RIT):
        return f"RIT({type(learner.learner).__name__})"
    return f"{name} (gCastle)" if name in PEERS else name


def _by_name(name: str, seed: int) -> BaseLearner:
    found = getattr(algorithms, name, None)
    if not isinstance(found, type) or found is RIT:
        raise ValueError(
            f"No method is named {name!r}. Use one of {list(PEERS)}, the name of another "
            "learner in castle.algorithms, or a learner object."
        )
    seeds = {"seed", "random_seed", "random_state"} & signature(found).parameters.keys()
    with borrowed_global_state(seed):  # some of gCastle's constructors change it
        return found(**dict.fromkeys(seeds, seed))


def agreed(learners: list[ConceptLearner], keyword: str, value: Any) -> Any:
    """The table is read once, so all who say how to read it must agree."""
    usual = getattr(ConceptLearner, keyword)
    values = [value, *(getattr(learner, keyword) for learner in learners)]
    # None leaves a keyword unsaid, except that it turns the seasons off.
    stated = [
        v for v in values if (v is not None or keyword == "season") and repr(v) != repr(usual)
    ]
    if any(_spelt(other) != _spelt(stated[0]) for other in stated):
        raise ValueError(f"The methods differ in {keyword}, so their graphs are not comparable.")
    return stated[0] if stated else usual


def _spelt(value: Any) -> Any:
    """Encoders have no equality of their own, and a dict's order does not matter."""
    return {k: repr(v) for k, v in value.items()} if isinstance(value, Mapping) else repr(value)


def has_other_knowledge(learner: BaseLearner, knowledge: Any) -> bool:
    own = getattr(learner, "priori_knowledge", None)
    has_paths = getattr(learner, "_prior_knowledge", None) is not None
    return has_paths or (own is not None and own != knowledge)


def informed(
    learner: BaseLearner, knowledge: Any, names: Sequence[Hashable]
) -> tuple[BaseLearner, str]:
    """A copy with what it can take of the shared knowledge, and a note if that is nothing."""
    learner = copy(learner)
    if hasattr(learner, "priori_knowledge"):
        learner.priori_knowledge = knowledge
    elif isinstance(learner, algorithms.DirectLiNGAM):
        learner._prior_knowledge = known_paths(constraints_from(knowledge, names))
    else:
        return learner, AFTERWARDS
    return learner, ""
