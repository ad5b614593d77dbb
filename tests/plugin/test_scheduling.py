"""How the scheduler shares trials among workers, with no processes."""

from unittest.mock import Mock

from pytest_codebench.plugin.scheduling import ChainScheduling


def test_a_worker_that_is_slightly_ahead_takes_no_extra_round(pytester):
    scheduler = ChainScheduling(pytester.parseconfig("--tx=2*popen"), None, {}, 64)
    workers = [Mock(shutting_down=False), Mock(shutting_down=False)]
    for worker in workers:
        scheduler.add_node(worker)
        scheduler.add_node_collection(worker, [f"t{number}" for number in range(512)])
    scheduler.schedule()
    for _ in range(4):
        running = {worker: scheduler.node2pending[worker][:64] for worker in workers}
        for worker, items in running.items():
            for item in items:
                scheduler.mark_test_complete(worker, item)
    assert not scheduler.has_pending
