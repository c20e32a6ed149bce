"""`beliefs_from_names`: a word's score in the lexicon says how late in a causal order it comes."""

import gzip
import re
from collections.abc import Container, Hashable, Iterator, Mapping, Set
from functools import cache
from importlib.resources import files
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy.special import expit

from castle_rit.inputs.frames import as_frame
from castle_rit.inputs.headers import INDEX_NAME
from castle_rit.inputs.limits import MAX_CONCEPTS, check_limit
from castle_rit.values.knowledge import NamedEdge
from castle_rit.values.names import position_of, trimmed

# No name makes a direction likelier than this, so that clear data can overrule it.
SUREST = 0.97
# Names in another language can hold English words by chance. So a table counts as English only if
# more than this share of its names, and at least two, hold one.
BY_CHANCE = 0.25
# The lengths of the pieces sought in a word. Shorter ones would match by chance, and the lexicon
# has no longer ones.
SHORTEST_PIECE, LONGEST_PIECE = 3, 32
# Runs of letters, which also end where a capital starts a new word.
WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*")


def beliefs_from_names(
    data: Any, descriptions: Mapping[Hashable, str] | None = None
) -> dict[NamedEdge, float]:
    """Beliefs for `Knowledge(beliefs=)`, from a bundled lexicon of English words. It is offline.

    Each pair is written the likelier way. A name with no known word has no belief, and nor has any
    in a table where few names are English.

    Parameters
    ----------
    data : table, or list of names
        No cell is read.
    descriptions : dict, optional
        A name to a few words, which stand in for it.

    Examples
    --------
    >>> from castle_rit import beliefs_from_names
    >>> list(beliefs_from_names(["mortality", "age", "zqx7"]))
    [('age', 'mortality')]
    """
    described = described_names(data, descriptions)
    return beliefs_by(_lexicon(), {name: text or name for name, text in described.items()})


def beliefs_by(
    lexicon: Mapping[str, float], texts: Mapping[Hashable, Any]
) -> dict[NamedEdge, float]:
    """A text's score is the mean over its pieces, and the log-odds are the difference of two."""
    english = sum(any(word in lexicon for word in words_of(text)) for text in texts.values())
    if english <= max(1, BY_CHANCE * len(texts)):
        return {}
    scores = {
        name: fmean(lexicon[piece] for piece in pieces)
        for name, text in texts.items()
        if (pieces := list(pieces_of(text, lexicon)))
    }
    order = sorted(scores, key=scores.__getitem__)
    ranked = np.array([scores[name] for name in order])
    chances = expit(ranked - ranked[:, None])[np.triu_indices(len(order), 1)].clip(max=SUREST)
    return {
        pair: p for pair, p in zip(combinations(order, 2), chances.round(2).tolist()) if p > 0.5
    }


def pieces_of(text: object, known: Container[str]) -> Iterator[str]:
    """Its known words, and those within the others: "weanage" has "wean" and "age"."""
    for word in words_of(text):
        start, least = 0, min(len(word), SHORTEST_PIECE)
        while start + least <= len(word):
            ends = range(min(len(word), start + LONGEST_PIECE), start + least - 1, -1)
            piece = next((word[start:end] for end in ends if word[start:end] in known), "")
            start += len(piece) or 1
            if piece:
                yield piece


def words_of(text: object) -> list[str]:
    return [word.lower() for word in WORD.findall(str(text))]


def described_names(
    data: Any, descriptions: Mapping[Hashable, str] | None
) -> dict[Hashable, str | None]:
    """The names that say something, each with its description if it has one."""
    names = _names_in(data)
    check_limit(len(names), MAX_CONCEPTS, "columns", "Pass a list of the concepts' names.")
    if not isinstance(descriptions, Mapping | None):
        raise TypeError("descriptions takes a dict from a name to its text.")
    position = position_of(names, "column", "descriptions", False)
    given = {names[position(name)]: text for name, text in (descriptions or {}).items()}
    # A data dictionary has empty cells, and "None" and "nan" would be read as words.
    texts = {name: str(text) for name, text in given.items() if pd.isna(text) is not True}
    return {
        name: texts.get(name)
        for name in names
        if name in texts or (isinstance(name, str) and not INDEX_NAME.fullmatch(name))
    }


def _names_in(data: Any) -> list[Hashable]:
    """Of a table, of a header with no rows, or of any flat collection of names."""
    if isinstance(data, pd.DataFrame) and data.empty:
        data = data.columns
    is_flat = isinstance(data, list | tuple | Set) or getattr(data, "ndim", None) == 1
    if is_flat and not any(map(is_list_like, data)):
        return [*map(trimmed, data)]
    return list(as_frame(data).columns)


@cache
def _lexicon() -> dict[str, float]:
    """A line is a score and the words that have it. examples/benchmarks/lexicon.py writes it."""
    text = gzip.decompress(files(__package__).joinpath("lexicon.txt.gz").read_bytes()).decode()
    lexicon: dict[str, float] = {}
    for score, *words in map(str.split, text.splitlines()):
        lexicon |= dict.fromkeys(words, float(score))
    return lexicon
