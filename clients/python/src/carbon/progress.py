"""A line on stderr for work that takes long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

QUIET_SECONDS = 2.0

# Takes what is being done, and how many of how many bytes. The total is 0 if it is not known.
Report = Callable[[str, int, int], None]


def is_watched() -> bool:
    in_notebook = "ipykernel" in sys.modules or "marimo" in sys.modules
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress(shown: bool) -> Iterator[Report]:
    start, bar = time.monotonic(), None

    def report(doing: str, done_bytes: int, total_bytes: int) -> None:
        nonlocal bar
        seconds = time.monotonic() - start
        if not shown or seconds < QUIET_SECONDS:
            return
        if bar is None:
            bar = stack.enter_context(tqdm(bar_format="{desc}", unit_scale=True, miniters=0, leave=False))
        bar.bar_format = "{desc} {percentage:3.0f}%|{bar}| {n_fmt}B of {total_fmt}B" if total_bytes else "{desc}"
        bar.desc, bar.total = f"{doing} ({seconds:.0f} s)", total_bytes or None
        bar.update(done_bytes - bar.n)

    with ExitStack() as stack:
        yield report
