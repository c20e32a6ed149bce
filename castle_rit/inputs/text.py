"""Tells labels from the things that only arrive as text: numbers, dates, lists and identifiers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable

import numpy as np

from castle_rit._runtime.notices import DataWarning, listing, warn

PLAIN_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)", re.I | re.A)
# What `read_csv` takes for a gap in a column of numbers, unless spaces surround it.
GAP_WORDS = frozenset({"na", "n/a", "nan", "null", "none", "#n/a", "<na>"})
MEASUREMENT = re.compile(
    r"""[<>~≈≤≥=('"\s]*[+\-−–]?\s*([A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF)?\s*[+\-−]?
    [.,]?\d[\d\s.,'’]*(e[+-]?\d+)?[)"\-]?\s*(?P<unit>[^\d\s_\-][^\d_]{0,11}[23]?)?""",
    re.I | re.X,
)
_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(st|nd|rd|th|\.)?"
DATE = re.compile(
    rf"""([a-z]{{3,9}},?\s)?(
        \d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}} | (19|20)\d\d[-/](0[1-9]|1[0-2])
      | \d{{1,2}}[-/.]\d{{1,2}}[-/.]\d{{4}} | \d{{1,2}}/\d{{1,2}}/\d\d | \d\d-\d\d-\d\d
      | [1-3]?\d\.1?\d\.\d\d | \d\d\.\d\d\.\d\d | \d\d?[-/](19|20)\d\d | (19|20)\d\d[-\s]?Q[1-4]
      | (\d+\s?(d|h|m|min|s)\s?){{2,4}}
      | ({_DAY}[-/\s]?)?{_MONTH}[-/\s,]*\d{{2,4}} | {_MONTH}\s{_DAY}(,?\s\d{{2,4}})?
      | {_DAY}[-\s]{_MONTH} | \d{{4}}年\d{{1,2}}月\d{{1,2}}日
      | (\d+\sdays?,?\s)?\d{{1,2}}:\d\d(:\d\d(\.\d+)?)?(\s?[ap]m)? | \d+\sdays
    )([T\s,]+\d{{1,2}}:\d\d.*)?""",
    re.I | re.X,
)
# Labels judged for the patterns above; more would add time and no information.
SAMPLE = 2000
# Past this many different suffixes, "12A" and "14F" are codes and not amounts.
MAX_UNITS = 3


def tidied(label: object) -> str:
    """One spelling for labels that look alike: single plain spaces, and composed accents."""
    return unicodedata.normalize("NFC", " ".join(str(label).split()))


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


def check_labels(name: Hashable, labels: list[str], rows: int, few: float) -> None:
    """Refuse distinct `labels` that are no labels. Up to `few` numbers can be levels."""
    sample = [label[:200] for label in labels[:SAMPLE]]
    keep = f"If they are labels, pass column_types={{{name!r}: 'categorical'}}."
    if 2 * len(dates := [label for label in sample if DATE.fullmatch(label)]) > len(sample):
        raise ValueError(
            f"Column {name!r} holds dates or times as text, such as {dates[0]!r}. Convert it with "
            f"pd.to_datetime, giving its format=, or with pd.to_timedelta. {keep}"
        )
    amounts = [match for match in map(MEASUREMENT.fullmatch, sample) if match]
    units = {match["unit"].lower().removesuffix("s") for match in amounts if match["unit"]}
    if len(amounts) > max(few, len(sample) / 2) and len(units) <= MAX_UNITS:
        raise ValueError(
            f"Column {name!r} holds measurements as text, because of cells such as "
            f"{listing(not_numbers(labels), 3)}. Read the file with decimal=, thousands= or "
            f"na_values=, or remove units and any stray header or total row. {keep}"
        )
    if len(labels) > few and all(label.startswith("[") for label in sample):
        raise ValueError(
            f"Column {name!r} holds lists as text, such as {sample[0][:40]!r}. Parse them, for "
            f"example with .map(ast.literal_eval). {keep}"
        )
    check_not_identifier(name, len(labels), rows)
    spellings = Counter(label.casefold() for label in labels)
    if clashes := [label for label in labels if spellings[label.casefold()] > 1]:
        warn(
            f"Column {name!r} has labels that differ only in case, and they are kept apart: "
            f"{listing(clashes)}. If they mean the same, apply .str.lower().",
            DataWarning,
        )


def check_not_identifier(name: Hashable, distinct: int, rows: int) -> None:
    if distinct > max(10, rows / 2):
        raise ValueError(
            f"Column {name!r} has {distinct:,} different values in {rows:,} rows, like an "
            "identifier or free text. Drop it, make it the index, or name it in column_types or "
            "encoders."
        )
