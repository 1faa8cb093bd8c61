"""Counts and lists for messages, kept short however many there are."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

_NUMBER = re.compile(r"0x[0-9a-f]+|\d[\d,]*")
_MOST_ALIKE = 3


def alike(texts: Iterable[str]) -> list[list[str]]:
    """Groups of the texts that differ only in their numbers."""
    groups = defaultdict(list)
    for text in texts:
        groups[_NUMBER.sub("#", text)].append(text)
    return list(groups.values())


def condensed(counts: Mapping[str, int]) -> dict[str, int]:
    """Commonest first, where more than a few reasons that are alike become one."""
    result: Counter[str] = Counter()
    for group in alike(reason for reason, count in Counter(counts).most_common() if count):
        for reason in group:
            result[reason if len(group) <= _MOST_ALIKE else f"{group[0]}, and the like"] += counts[reason]
    return dict(result.most_common())


def counts_text(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{count:,} {reason}" for reason, count in condensed(counts).items())


def shortened(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"and {len(lines) - most:,} more"]


def printable(name: object) -> str:
    """A file's name with its bytes that are not UTF-8 written as escapes."""
    return str(name).encode(errors="surrogateescape").decode(errors="backslashreplace")
