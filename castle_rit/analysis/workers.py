"""Runs jobs through joblib so that neither the backend nor the number of workers shows."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from castle_rit._runtime.progress import progress_bar

# Thread limits, warning filters and the global generators belong to a process, so its jobs take
# turns. They hold the GIL for most of their time in any case.
_TURN = threading.RLock()


def run_all[Result](
    jobs: Sequence[Callable[[], Result]], n_jobs: int | None, stage: str, progress: bool
) -> list[Result]:
    results, form = [], "generator" if get_active_backend()[0].supports_return_generator else "list"
    with _without_leak_warning(), progress_bar(progress, len(jobs)) as tick:
        running = Parallel(n_jobs, return_as=form, batch_size=1)(delayed(job)() for job in jobs)
        with closing(running) if form == "generator" else nullcontext():
            for result in running:
                results.append(result)
                tick(stage)
    return results


@contextmanager
def _without_leak_warning() -> Iterator[None]:
    """joblib takes a worker's late import of torch for a leak, and replaces it. No job is lost.

    The filters change only between jobs: a job in another thread has its own in their place.
    """
    with _TURN:
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        ours = warnings.filters[0]
    try:
        yield
    finally:
        with _TURN:
            warnings.filters[:] = [rule for rule in warnings.filters if rule != ours]  # type: ignore[index]


@contextmanager
def one_quiet_thread() -> Iterator[None]:
    """One thread keeps workers from crowding the cores, and fixes the order of every sum."""
    torch = sys.modules.get("torch")
    with _TURN, warnings.catch_warnings(action="ignore"):
        threads = torch.get_num_threads() if torch else 1
        try:
            with threadpool_limits(1):
                if torch:
                    torch.set_num_threads(1)
                yield
        finally:
            if torch:
                torch.set_num_threads(threads)
