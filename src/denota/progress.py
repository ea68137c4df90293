"""Notes and progress bars. Both go to standard error, so that results can be piped."""

import logging
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")

log = logging.getLogger("denota")


def progress(what: str, unit: str, total: int | None = None, items: Iterable[Any] | None = None) -> "tqdm[Any]":
    """A bar that shows once work has lasted two seconds: on a terminal, or wherever notes are logged."""
    terminal = sys.stderr.isatty()
    return tqdm(
        items,
        desc=what,
        unit=f" {unit}",
        total=total,
        delay=2 if terminal else 10,
        mininterval=0.2 if terminal else 10,
        leave=not terminal,
        position=None if terminal else 0,  # Stacking bars would write cursor movements into a log.
        disable=not (terminal or log.isEnabledFor(logging.INFO)),
    )


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
