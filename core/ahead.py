"""Work that is done in a thread while the result before it is being used."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def one_ahead[Given, Made](work: Callable[[Given], Made], inputs: Iterable[Given]) -> Iterator[Made]:
    """`map`, one step ahead of its reader and no further. The inputs are read in the caller's own thread."""
    with ThreadPoolExecutor(1) as thread:
        coming: list[Future[Made]] = []
        for own in inputs:
            coming.append(thread.submit(work, own))
            if len(coming) > 1:
                yield coming.pop(0).result()
        yield from map(Future.result, coming)
