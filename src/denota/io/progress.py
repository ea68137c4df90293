"""Notes and progress bars. Both go to standard error, so that results can be piped."""

import io
import logging
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any, NamedTuple

from tqdm import tqdm

log = logging.getLogger("denota")


class Step(NamedTuple):
    stage: str
    done: int
    total: int


# Where this is set, bars tell it how far they are, and None when they end, in place of showing themselves.
listener: ContextVar[Callable[[Step | None], None]] = ContextVar("listener")


class _Bar(tqdm):
    _lock = threading.RLock()  # tqdm's own is for processes too, and would start one to track it.


class _Told(_Bar):
    def __init__(self, tell: Callable[[Step | None], None], items: Any, what: str, total: int | None) -> None:
        self._tell = tell
        super().__init__(items, desc=what, total=total, file=io.StringIO(), leave=False, position=0)

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        closing = msg == ""
        self._tell(Step(self.desc, int(self.n), int(self.total)) if self.total and not closing else None)


def progress(what: str, unit: str, total: int | None = None, items: Iterable[Any] | None = None) -> tqdm[Any]:
    """A bar that shows once work has lasted two seconds: on a terminal, or wherever notes are logged."""
    if tell := listener.get(None):
        return _Told(tell, items, what, total)
    terminal = sys.stderr.isatty()
    return _Bar(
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


def batches[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def quiet() -> Iterator[None]:
    """Model libraries print pages of advice that is meant for their own developers."""
    before, root_handlers = logging.root.manager.disable, list(logging.root.handlers)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
        logging.root.handlers[:] = root_handlers  # Their calls of `logging.warning` set up the root logger.
