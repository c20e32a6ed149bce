"""Tells labels from the things that only arrive as text: numbers, dates, lists and identifiers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable

import numpy as np

from castle_rit._runtime.notices import DataWarning, listing, warn
from castle_rit.values.sizes import SAMPLE_ROWS

PLAIN_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)", re.I | re.A)
# What `read_csv` takes for a gap in a column of numbers, unless spaces surround it.
GAP_WORDS = frozenset({"na", "n/a", "nan", "null", "none", "#n/a", "<na>"})
# A number among signs and separators, perhaps with a currency before it or a unit after it.
MEASUREMENT = re.compile(
    r"(USD|EUR|GBP|CHF|[A-Z]{1,2}\$)?\W{0,4}\d[\d\s.,'’]*([eE][+-]?\d+)?\W?(?P<unit>[^\d_\-][^\d_]{0,11}[23]?)?"
)
ISO_DATE = re.compile(r"[12]\d{3}-(0[1-9]|1[0-2])(-\d\d([T ]\d\d:\d\d.*)?)?")
# Other dates and times may be day first or month first, so they are refused and not read.
OTHER_DATE = re.compile(
    r"""(\d{1,4}([-/.])\d\d?\2\d{2,4} | \d\d?:\d\d | \d{4}-?Q[1-4]).*
    | (?=.*\d\d)(.*\W)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\W+\d.*""",
    re.I | re.X,
)
# Past this many different suffixes, "12A" and "14F" are codes and not amounts.
MAX_UNITS = 3


def tidied(label: object) -> str:
    """One spelling for labels that look alike: single spaces, plain letters, composed accents."""
    return unicodedata.normalize("NFKC", " ".join(str(label).split()))


def in_one_case(name: Hashable, labels: list[str]) -> list[str]:
    """Words that differ in case or a full stop, as first spelt. Codes like Aa and AA stay apart."""
    folded = [label.casefold().removesuffix(".") for label in labels]
    counts = Counter(folded)
    if not (clashes := [label for label, key in zip(labels, folded) if counts[key] > 1]):
        return labels
    typed = all(
        len(x) > 6 or x in (x.lower(), x.upper(), x.title(), x.capitalize()) for x in clashes
    )
    are_words = any(len(set(filter(str.isalpha, key))) > 2 for key in counts)
    if typed and (are_words or counts.keys() in ({"y", "n"}, {"m", "f"}, {"t", "f"})):
        first = dict(zip(folded[::-1], labels[::-1]))
        return [first[key] for key in folded]
    warn(
        f"Column {name!r} has codes that differ only in case, and they are kept apart: "
        f"{listing(clashes)}. If they mean the same, apply .str.lower().",
        DataWarning,
    )
    return labels


def as_numbers(labels: list[str]) -> np.ndarray | None:
    """The labels as floats, if every one is a plain number or a word for a gap."""
    numbers = np.full(len(labels), np.nan)
    for i, label in enumerate(labels):
        if PLAIN_NUMBER.fullmatch(label):
            numbers[i] = float(label)
        elif label.lower() not in GAP_WORDS:
            return None
    return numbers


def are_codes(labels: list[str]) -> bool:
    """Numbers whose spelling matters: "02134", or "1.1" beside "1.10"."""
    numbers = as_numbers(labels)
    if numbers is None:
        return False
    numbers = numbers[~np.isnan(numbers)]
    return len(set(numbers)) < 0.9 * len(numbers) or any(re.match(r"0\d", x) for x in labels)


def not_numbers(labels: list[str]) -> list[str]:
    return [label for label in labels if as_numbers([label]) is None]


def check_labels(name: Hashable, labels: list[str], few: float) -> None:
    """Refuse distinct `labels` that are no labels. Up to `few` numbers can be levels."""
    sample = [label[:200] for label in labels[:SAMPLE_ROWS]]
    keep = f"If they are labels, pass column_types={{{name!r}: 'categorical'}}."
    if 2 * len(dates := [x for x in sample if len(x) < 40 and OTHER_DATE.fullmatch(x)]) > len(
        sample
    ):
        odd = [label for label in sample if label not in dates] or dates
        raise ValueError(
            f"Column {name!r} holds dates or times as text, such as {odd[0]!r}. Convert it with "
            f"pd.to_datetime, giving its format=, or with pd.to_timedelta. {keep}"
        )
    if len(labels) > few and all(label.startswith("[") for label in sample):
        raise ValueError(
            f"Column {name!r} holds lists as text, such as {sample[0][:40]!r}. Parse them, for "
            f"example with .map(ast.literal_eval). {keep}"
        )
    amounts = [match for match in map(MEASUREMENT.fullmatch, sample) if match]
    units = {match["unit"].lower().removesuffix("s") for match in amounts if match["unit"]}
    if len(amounts) > max(few, len(sample) / 2) and len(units) <= MAX_UNITS:
        raise ValueError(
            f"Column {name!r} holds measurements as text, because of cells such as "
            f"{listing(not_numbers(labels), 3)}. Read the file with decimal=, thousands= or "
            f"na_values=, or remove units and any stray header or total row. {keep}"
        )
