"""Results go to standard output; progress and notices go to standard error."""

import contextlib
from collections.abc import Callable, Iterator

from numba.core import event
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from hearts_env.arena.reports import plain
from hearts_env.engine.jit import CACHE_FOLDER

CACHED = "They are cached, so this happens only once."
UNCACHED = "To have them cached, set NUMBA_CACHE_DIR to a folder that can be written."

results = Console(highlight=False)
notices = Console(stderr=True, highlight=False)


def notice(message: str) -> None:
    for line in message.split("\n"):
        notices.print(plain(line), soft_wrap=True)


@contextlib.contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each further amount done."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=notices, transient=True, disable=not notices.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            notice(f"Compiling the kernels in use. {CACHED if CACHE_FOLDER else UNCACHED}")

    def on_end(self, _: event.Event) -> None:
        """Only the start is announced."""


def announcing_compiles() -> contextlib.AbstractContextManager[object]:
    return event.install_listener("numba:compile", _CompileNotice())
