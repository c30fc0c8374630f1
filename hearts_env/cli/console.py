"""Results go to standard output; progress and notices go to standard error."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from hearts_env.arena.display import escaped_text

results = Console(highlight=False)
notices = Console(stderr=True, highlight=False)


def notice(message: str) -> None:
    for line in message.split("\n"):
        notices.print(escaped_text(line), soft_wrap=True)


@contextlib.contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with each further amount done."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=notices, transient=True, disable=not notices.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)
