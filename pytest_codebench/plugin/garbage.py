"""Sparing the garbage collector what lives to the end of the run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def long_lived() -> Iterator[None]:
    """For making modules, tasks and items: only young objects are searched meanwhile, and the rest never again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0], thresholds[1], 1 << 30)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*thresholds)
