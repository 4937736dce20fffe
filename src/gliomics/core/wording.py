"""Counts and lists, as they stand in a sentence."""

import difflib
from collections.abc import Iterable


def listing(words: Iterable[object]) -> str:
    """Such as "a, b and c"."""
    *first, last = [str(word) for word in words] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def count(number: int, noun: str) -> str:
    """'1 row', '2 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def examples(values: Iterable[object], most: int = 5) -> str:
    """The first few distinct values, quoted, and how many more there are."""
    distinct = list(dict.fromkeys(map(str, values)))
    shown = ", ".join(repr(value[:80]) for value in distinct[:most]) or "none"
    return shown if len(distinct) <= most else f"{shown} and {len(distinct) - most:,} more"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence with the known name nearest to a mistyped one, or with some of the known names."""
    spelling = {other.casefold(): other for other in known}
    close = difflib.get_close_matches(name.casefold(), list(spelling)[:5000], n=1, cutoff=0.7)
    return f"Did you mean {spelling[close[0]]!r}?" if close else f"Choose from {examples(spelling.values(), 20)}."
