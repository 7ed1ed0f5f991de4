"""Show how far a long loop is and how long it has left, on a terminal or in a log."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Item = TypeVar("Item")
LOG_SECONDS = 15.0
logger = logging.getLogger(__name__)


def with_progress(
    items: Iterable[Item], title: str, total: int, done: int = 0, note: Callable[[], str] = str
) -> Iterator[Item]:
    """Yield `items`, which take the count from `done` to `total`. Only rank 0 shows anything."""
    console = Console(stderr=True)
    shown = os.environ.get("RANK", "0") == "0"
    columns: tuple = (*Progress.get_default_columns(), MofNCompleteColumn(), "{task.fields[note]}")
    started = logged = time.monotonic()
    with Progress(*columns, console=console, disable=not (shown and console.is_terminal)) as bar:
        row = bar.add_task(title, total=total, completed=done, note="")
        for count, item in enumerate(items, start=1):
            yield item
            bar.update(row, advance=1, note=note())
            now = time.monotonic()
            if shown and not console.is_terminal and now - logged >= LOG_SECONDS:
                left = timedelta(seconds=round((now - started) / count * (total - done - count)))
                logger.info(f"{title}: {done + count}/{total}, {left} left  {note()}".rstrip())
                logged = now
