"""`beliefs_from_names`: a word's score in the lexicon says how late in a causal order it comes."""

import gzip
import re
from collections.abc import Hashable, Mapping
from functools import cache
from importlib.resources import files
from itertools import combinations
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
# Runs of letters, which also end where a capital starts a new word.
WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*")


def beliefs_from_names(
    data: Any, descriptions: Mapping[Hashable, str] | None = None
) -> dict[NamedEdge, float]:
    """Beliefs for `Knowledge(beliefs=)`, from a bundled lexicon of English words. It is offline.

    Each pair is written the likelier way. A name with no known word has no belief, and nor has any
    in a table where most names are unknown.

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
    """A text's score is the mean over its words, and the log-odds are the difference of two."""
    scores = {}
    for name, text in texts.items():
        if known := [lexicon[word] for word in words_of(text) if word in lexicon]:
            scores[name] = sum(known) / len(known)
    if len(scores) <= len(texts) / 2:  # another language shares a few words with English by chance
        return {}
    order = sorted(scores, key=scores.__getitem__)
    ranked = np.array([scores[name] for name in order])
    chances = expit(ranked - ranked[:, None])[np.triu_indices(len(order), 1)].clip(max=SUREST)
    return {
        pair: p for pair, p in zip(combinations(order, 2), chances.round(2).tolist()) if p > 0.5
    }


def words_of(text: object) -> list[str]:
    return [word.lower() for word in WORD.findall(str(text))]


def described_names(
    data: Any, descriptions: Mapping[Hashable, str] | None
) -> dict[Hashable, str | None]:
    """The names that say something, each with its description if it has one."""
    is_names = isinstance(data, list | tuple | pd.Index) and not any(map(is_list_like, data))
    names = [*map(trimmed, data)] if is_names else list(as_frame(data).columns)
    check_limit(len(names), MAX_CONCEPTS, "columns", "Pass a list of the concepts' names.")
    if not isinstance(descriptions, Mapping | None):
        raise TypeError("descriptions takes a dict from a name to its text.")
    position = position_of(names, "column", "descriptions", False)
    texts = {names[position(name)]: str(text) for name, text in (descriptions or {}).items()}
    return {
        name: texts.get(name)
        for name in names
        if name in texts or (isinstance(name, str) and not INDEX_NAME.fullmatch(name))
    }


@cache
def _lexicon() -> dict[str, float]:
    """A line is a score and the words that have it. examples/lexicon/fit.py writes the file."""
    text = gzip.decompress(files(__package__).joinpath("lexicon.txt.gz").read_bytes()).decode()
    lexicon: dict[str, float] = {}
    for score, *words in map(str.split, text.splitlines()):
        lexicon |= dict.fromkeys(words, float(score))
    return lexicon
