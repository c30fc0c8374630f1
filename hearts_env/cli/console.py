"""Results go to standard output; progress and notices go to standard error."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

results = Console(highlight=False)


@contextlib.contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with each further amount done."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True, highlight=False)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)
