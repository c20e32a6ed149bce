"""Fit the lexicon of `beliefs_from_names`: one direction among the embeddings of words.

calibrate.py runs it. It needs sentence-transformers.
"""

import gzip
import json
from functools import cache
from itertools import combinations, product
from pathlib import Path

import cases
import numpy as np
import pandas as pd
from joblib import Memory
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from castle_rit.advice.names import pieces_of, words_of

LEXICON = Path(__file__).parents[2] / "castle_rit" / "advice" / "lexicon.txt.gz"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Both were chosen by cross-validation on the ordered tables.
RIDGE, OWN_MARK = 10.0, 0.5


def written_tiers():
    """The model-labelled lists. A table is a list of tiers, and a tier a list of names."""
    lines = Path(__file__).with_name("column_names.txt").read_text().splitlines()
    tables = (line.partition(": ")[2] for line in lines if not line.startswith("#"))
    return [[tier.split(", ") for tier in table.split(" > ")] for table in tables]


def ordered_tiers():
    return {
        key: json.loads(cases.public(*key, "tiers.json").read_text())
        for key in cases.ordered_keys()
    }


def words_in(tables):
    names = (name for tiers in tables for tier in tiers for name in tier)
    return {word for name in names for word in words_of(name) if len(word) > 1}


@cache
def encoder():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(ENCODER)


@cache
def vocabulary():
    """The encoder's own whole words."""
    words = encoder().tokenizer.get_vocab()
    return {word for word in words if word.isascii() and word.isalpha() and len(word) > 1}


@Memory(cases.SCRATCH / "lexicon", verbose=0).cache
def encoded(words):
    return encoder().encode(words, batch_size=512, normalize_embeddings=True)


@cache
def embeddings():
    words = sorted(vocabulary() | words_in([*written_tiers(), *ordered_tiers().values()]))
    return pd.DataFrame(encoded(words), words)


def lexicon_from(tables):
    """A logistic regression on which of two names is in the later tier. Tables weigh the same.

    A word's features are its embedding and, if the tables have it, a mark of its own.
    """
    words = sorted(vocabulary() | (seen := words_in(tables)))
    at, rows, weights = {word: k for k, word in enumerate(words)}, [], []
    for tiers in tables:
        named = [[own for name in tier if (own := [*pieces_of(name, at)])] for tier in tiers]
        pairs = [pair for two in combinations(named, 2) for pair in product(*two)]
        for early, late in pairs:
            shares = [(at[word], 1 / len(late)) for word in late]
            shares += [(at[word], -1 / len(early)) for word in early]
            rows += [(len(weights), *share) for share in shares]
            weights.append(1 / len(pairs))
    row, column, share = zip(*rows)
    signs = np.resize([1, -1], len(weights))
    contrasts = sparse.csr_array((share * signs[[*row]], (row, column)), (len(weights), len(words)))
    marks = OWN_MARK * sparse.eye_array(len(words), format="csc")[:, [at[w] for w in sorted(seen)]]
    features = sparse.hstack([embeddings().loc[words].to_numpy(), marks], format="csr")
    fit = LogisticRegression(alpha=RIDGE / sum(weights), fit_intercept=False, max_iter=1000)
    fit.fit(contrasts @ features, signs, np.array(weights))
    return dict(zip(words, (features @ fit.coef_[0]).round(1).tolist()))


def write(lexicon):
    scores = pd.Series(lexicon) + 0.0
    lines = [f"{score:.1f} {' '.join(same.index)}\n" for score, same in scores.groupby(scores)]
    LEXICON.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))
