"""A progress bar for long runs, shown only where a person is watching."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Tick = Callable[[str], None]
"""Called after each unit of work, with the name of the current stage."""

# A shorter run shows no bar, which would only flash.
QUIET_SECONDS = 2.0


def silent(stage: str) -> None:
    """The `Tick` that shows nothing."""


def _watched() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress_bar(enabled: bool, total: int | None = None) -> Iterator[Tick]:
    """A `Tick` that draws a bar in a terminal or notebook once the run has proved long."""
    if not (enabled and _watched()):
        yield silent
        return
    with tqdm(total=total, delay=QUIET_SECONDS, leave=False, unit=" steps", miniters=1) as bar:

        def tick(stage: str) -> None:
            bar.set_description(stage, refresh=False)
            bar.update()

        yield tick
