"""An xdist scheduler that sends each chain to one worker, in order, and keeps a worker's --concurrency fed."""

from collections import Counter, deque
from collections.abc import Mapping
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

from .internals import worker_output


class ChainScheduling(LoadScheduling):
    """xdist's own class compares the workers' collections. A trial on its own is a chain of one."""

    collection: list[str] | None

    def __init__(self, config: pytest.Config, log: Any, chain_of: Mapping[str, str], concurrency: int) -> None:
        super().__init__(config, log)
        self._chain_of, self._concurrency = chain_of, concurrency
        self._names: list[str] = []
        """Each item's chain."""
        self._queue: deque[list[int]] = deque()
        self._crashes: Counter[int] = Counter()

    @property
    def has_pending(self) -> bool:
        return bool(self._queue) or any(self.node2pending.values())

    @property
    def tests_finished(self) -> bool:
        """xdist's own worker loop starts an item only once it has the next, or is told that none will come."""
        held_back = int(self._concurrency == 1)
        all_out = self.collection_is_completed and not self._queue
        return all_out and all(len(items) <= held_back for items in self.node2pending.values())

    def schedule(self) -> None:
        if self.collection is None:
            if not self._check_nodes_have_same_collection():
                return
            self.collection = collection = next(iter(self.node2collection.values()))
            self._names = [self._chain_of.get(nodeid, nodeid) for nodeid in collection]
            self._queue.extend(self._chains(list(range(len(collection)))))
        self.check_schedule()

    def check_schedule(self, node: Any = None, duration: float = 0) -> None:
        """Give the next chain to the worker that has the fewest, until each has enough."""
        ready = [each for each in self.nodes if each in self.node2collection and not each.shutting_down]
        loads = {each: len({self._names[item] for item in self.node2pending[each]}) for each in ready}
        batches: dict[Any, list[int]] = {}
        while self._queue and loads:
            idlest = min(loads, key=loads.__getitem__)
            # Spare ones start without a round trip. In the last round they would wait while another worker stands idle.
            before_last_round = len(self._queue) // len(loads) - self._concurrency
            spare = max(int(self._concurrency == 1), min(self._concurrency, before_last_round))
            if loads[idlest] >= self._concurrency + spare:
                break
            batches.setdefault(idlest, []).extend(self._queue.popleft())
            loads[idlest] += 1
        for worker, items in batches.items():
            self.node2pending[worker] += items
            worker.send_runtest_some(items)
        if self._concurrency == 1 and not self._queue:
            for worker in ready:
                worker.shutdown()

    def mark_test_pending(self, item: str) -> None:
        self._queue.appendleft([(self.collection or []).index(item)])
        self.check_schedule()

    def remove_node(self, node: Any) -> str | None:
        """Returns the item to blame for a crash. Among many at once, that is one that has seen two workers die."""
        items = self.node2pending.pop(node)
        self._crashes.update(items)
        suspects = [item for item in items if self._concurrency == 1 or self._crashes[item] > 1]
        blamed = suspects[0] if suspects and not worker_output(node) else None
        self._queue.extendleft(reversed(self._chains([item for item in items if item != blamed])))
        self.check_schedule()
        return None if blamed is None else (self.collection or [])[blamed]

    def _chains(self, items: list[int]) -> list[list[int]]:
        chains: dict[str, list[int]] = {}
        for item in items:
            chains.setdefault(self._names[item], []).append(item)
        return list(chains.values())
