"""What to settle next: the questions and experiments that would remove the most doubt."""

from functools import cache

import numpy as np
import pandas as pd

from castle_rit.evidence.sampling import Draws
from castle_rit.results.record import Record
from castle_rit.results.tables import typed
from castle_rit.values.knowledge import Knowledge

# So many pairs are weighed: those most in doubt.
PAIRS = 300
# A pair whose likeliest answer has more chance than this is not worth a question.
SURE = 0.95
STATES = (1, -1, 0)
QUESTIONS: dict[str, type] = {"question": object, "value": float, "one": object, "other": object}
QUESTIONS |= dict.fromkeys(["if_forward", "if_backward", "if_neither"], object)
EXPERIMENTS: dict[str, type] = {"experiment": object, "value": float, "concept": object}
EXPERIMENTS |= dict.fromkeys(["settles", "if_as_shown"], object)


class Advice(pd.DataFrame):
    """A frame that prints its first sentences in full. Any part of it is a plain one."""

    def __repr__(self) -> str:
        lines = [f"{at}  {text}" for at, text in self.iloc[:10, 0].items()]
        rest = [f"and {len(self) - len(lines)} more"] * (len(self) > len(lines))
        return "\n".join(lines + rest) or "Nothing is left to settle."


def questions(result: Record, ends: tuple[int, int] | None) -> pd.DataFrame:
    """`ends` are the cause and the effect, if only their effect matters."""
    draws, chances = result._draws(), np.asarray(result.probability_matrix)
    pairs, answers = _doubtful(draws)
    if ends is None:
        values = _explained(answers, answers.reshape(len(answers), -1)).sum(axis=1) / 2
    else:
        effects = _effects(result, draws, *ends)
        values = _explained(answers, effects[:, None])[:, 0] / (effects.var() + 1e-300)
    rows = []
    # Chance alone explains about two draws' worth of a variance.
    for at in np.argsort(-values, kind="stable")[: np.sum(values > 10 / len(answers))]:
        i, j = draws.ends[pairs[at]]
        i, j = (i, j) if chances[i, j] >= chances[j, i] else (j, i)
        a, b, neither = result.nodes[i], result.nodes[j], max(0, 1 - chances[i, j] - chances[j, i])
        options = [(f"does {a} affect {b} directly", chances[i, j])]
        options += [(f"does {b} affect {a}", chances[j, i]), ("is there no direct link", neither)]
        *first, last = (
            f"{text} ({p:.0%})" for text, p in options if p >= 1 - SURE or "directly" in text
        )
        text = ", ".join(first) + ", or " * bool(first) + last
        known = Knowledge([(a, b)]), Knowledge([(b, a)]), Knowledge(unlinked=[[a, b]])
        rows.append((f"D{text[1:]}?", values[at], a, b, *known))
    return Advice(typed(rows, QUESTIONS))


def experiments(result: Record) -> pd.DataFrame:
    """Setting a concept at random shows which way each of its edges points."""
    draws, dag, rows = result._draws(), result._dag(), []
    pairs, answers = _doubtful(draws)
    directions = draws.states[:, pairs].astype(float)
    is_turned = np.minimum(*answers.mean(axis=0).T[:2]) > 1 - SURE
    explained = _explained(answers, directions) / 4
    for j, name in enumerate(result.nodes):
        if (own := is_turned & (draws.ends[pairs] == j).any(axis=1)).any():
            others = (draws.ends[pairs[own]].sum(axis=1) - j).tolist()
            names = tuple(result.nodes[k] for k in others)
            shown = [(name, result.nodes[k]) for k in others if dag[j, k]]
            shown += [(result.nodes[k], name) for k in others if dag[k, j]]
            text = f"Set {name} at random, to see which of {', '.join(map(str, names))} follow it."
            if len(names) == 1:
                text = f"Set {name} at random, to see whether {names[0]} follows it."
            known = Knowledge(forbidden=[edge[::-1] for edge in shown])
            rows.append((text, 2 * explained[own].max(axis=0).sum(), name, names, known))
    return Advice(typed(sorted(rows, key=lambda row: -row[1]), EXPERIMENTS))


def _doubtful(draws: Draws) -> tuple[np.ndarray, np.ndarray]:
    """Some pairs; and (graphs, those, `STATES`): which each graph has."""
    likeliest = np.max([(draws.states == state).mean(axis=0) for state in STATES], axis=0)
    pairs = np.argsort(likeliest, kind="stable")[: min(PAIRS, np.sum(likeliest < SURE))]
    return pairs, 1.0 * (draws.states[:, pairs, None] == STATES)


def _explained(answers: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """(pairs, outcomes): how much of an outcome's variance knowing a pair's state would remove."""
    sums = np.tensordot(answers, outcomes - outcomes.mean(axis=0), (0, 0))
    return (sums**2 / answers.sum(axis=0).clip(1)[..., None]).sum(axis=1) / len(answers)


def _effects(result: Record, draws: Draws, cause: int, effect: int) -> np.ndarray:
    """In each graph: a line's slope given the cause's parents, or 0 where there is no path."""
    kept, has_path = result.summaries, draws.reached(cause)[:, effect]
    if kept is None or not has_path.any():
        return 1.0 * has_path

    @cache
    def slope(*nodes: int) -> float:
        i, j, *given = (kept.names.index(result.nodes[k]) for k in (cause, effect, *nodes))
        return kept.line(i, j, given)[0]

    parents = draws.parents(cause)
    return np.array([slope(*own.nonzero()[0]) if on else 0.0 for own, on in zip(parents, has_path)])
