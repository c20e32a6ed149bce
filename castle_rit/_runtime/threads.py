"""Threads for pure functions, whose results come back in order whatever the number of threads."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from castle_rit._runtime.progress import Tick, silent

# Array operations on fewer rows than this take less time than threads lose to the GIL.
SHARED_ROWS = 4000


@dataclass(frozen=True)
class Workers:
    tick: Tick = silent
    pool: ThreadPoolExecutor | None = None
    count: int = 1

    def for_arrays(self, rows: int) -> Workers:
        """For work that is many small array operations, each on so many rows."""
        return self if rows >= SHARED_ROWS else Workers(self.tick)

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item], stage: str
    ) -> Generator[Result]:
        """Works only a little ahead, so that a caller who stops early wastes little."""
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                self.tick(stage)
                if self.pool is None:
                    yield function(item)
                    continue
                pending.append(self.pool.submit(function, item))
                if len(pending) > 3 * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


ALONE = Workers()


def cores_for(n_jobs: int) -> int:
    """As in joblib, -1 is every core."""
    return n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes milliseconds. numpy's and scipy's are loaded before any work starts."""
    return ThreadpoolController()


@contextmanager
def workers(n_jobs: int, tick: Tick) -> Iterator[Workers]:
    """BLAS gets one thread, which fixes the order of its sums."""
    count = cores_for(n_jobs)
    with _libraries().limit(limits=1, user_api="blas"):
        if count == 1:
            yield Workers(tick)
        else:
            with ThreadPoolExecutor(count, "castle_rit") as pool:
                yield Workers(tick, pool, count)
