"""Which methods a comparison runs, and what they are all told."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from castle import algorithms
from castle.common import BaseLearner

from castle_rit.analysis.peers import FLOORS, PEERS
from castle_rit.host.foreign import check_learner
from castle_rit.host.learner import ConceptLearner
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
    return found(seed=seed) if issubclass(found, ConceptLearner) else found()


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


def informed(learner: BaseLearner, knowledge: Any) -> tuple[BaseLearner, str]:
    """The learner with the shared knowledge if it can take it, and a note if it cannot."""
    own = getattr(learner, "priori_knowledge", None)
    if own is not None and own != knowledge:
        return learner, "with its own knowledge only"
    if knowledge is None or own == knowledge:
        return learner, ""
    if not isinstance(learner, ConceptLearner):
        return learner, "without the knowledge"
    learner = copy(learner)
    learner.priori_knowledge = knowledge
    return learner, ""
