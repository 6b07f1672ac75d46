"""What the user sees while a job runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from masktrail.cli.terminal import note

# Drawing holds the GIL, so the bar moves no more often than the eye needs.
REFRESHES_PER_SECOND = 4


class _CompileNotice(event.Listener):
    """Numba raises its compile event only for kernels that are not in its cache."""

    announced = False

    def on_start(self, event: event.Event) -> None:
        if not self.announced:
            self.announced = True
            note("Compiling for this machine. This happens once, and takes under a minute.")

    def on_end(self, event: event.Event) -> None:
        pass


@contextmanager
def frame_progress() -> Iterator[Callable[[int, int | None], None]]:
    """Give a job's `progress` argument. The bar shows only on a terminal, and goes at the end."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    bar = Progress(
        "Frames",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=REFRESHES_PER_SECOND,
        disable=not console.is_terminal,
    )
    task = bar.add_task("", total=None)
    with bar, event.install_listener("numba:compile", _CompileNotice()):
        yield lambda done, total: bar.update(task, completed=done, total=total)
