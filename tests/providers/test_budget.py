import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from loop_bench import loop_fixture  # noqa: F401
from model_server import Say, call, error

from pytest_codebench.core.clock import Clock
from pytest_codebench.core.errors import TrialError
from pytest_codebench.providers.budget import Budget, Caps, Spend

WORKER = """
import os, sys, pathlib
from pytest_codebench.core.clock import Clock
from pytest_codebench.core.errors import TrialError
from pytest_codebench.providers.budget import Budget, Caps, Spend
budget = Budget(Caps(requests=300), pathlib.Path(sys.argv[1]))
input()
try:
    while True:
        reservation = budget.reserve(lambda length: Spend(0, 1, length), 1000, Clock(9))
        print("sent", flush=True)
        if sys.argv[2] == "die":
            os._exit(1)
        budget.settle(reservation, Spend(0, 1, 10))
except TrialError:
    pass
"""


def quote(length):
    return Spend(0, 1, 100 + length)


def work(folder, *roles):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    workers = [subprocess.Popen([sys.executable, "-c", WORKER, folder, role], **pipes) for role in roles]
    for worker in workers:
        worker.stdin.write(b"\n")
    return sum(worker.communicate()[0].count(b"sent") for worker in workers)


def test_a_cap_holds_across_processes_of_which_one_dies(tmp_path):
    assert work(tmp_path, "live", "live", "die") == 300
    assert Budget(folder=tmp_path).spent().requests == 300


def test_a_resumed_run_keeps_what_was_spent_and_forgets_stops(tmp_path):
    killed = Budget(Caps(tokens=5000), tmp_path)
    killed.settle(killed.reserve(quote, 1000, Clock(9)), Spend(0.5, 1, 300))
    killed.reserve(quote, 1000, Clock(9))
    killed.stop("provider", "No credit.")
    assert str(Budget(folder=tmp_path).stop("provider", "Other words.")) == "No credit."
    with (tmp_path / "budget.jsonl").open("a") as file:
        file.write('{"id": "1-a", "he')
    resumed = Budget(Caps(requests=2), tmp_path)
    resumed.begin()
    assert (resumed.spent(), resumed.stopped("provider")) == (Spend(0.5, 2, 1400), None)
    with pytest.raises(TrialError, match="--max-requests"):
        resumed.reserve(quote, 1000, Clock(9))


def test_a_run_without_requests_leaves_no_ledger(tmp_path):
    budget = Budget(Caps(requests=1), tmp_path)
    budget.begin()
    assert (budget.spent(), list(tmp_path.iterdir())) == (Spend(), [])


def test_a_request_waits_for_room_that_is_only_held():
    budget, waiting = Budget(Caps(tokens=2000)), threading.Event()
    first, clock = budget.reserve(quote, 1000, Clock(9)), Clock(9)
    clock.wait = lambda seconds: waiting.set()
    with ThreadPoolExecutor() as pool:
        second = pool.submit(budget.reserve, quote, 1000, clock)
        assert waiting.wait(9)
        budget.settle(first, Spend(0, 1, 150))
        assert second.result().max_tokens == 1000


def test_what_another_ledger_has_can_be_charged():
    budget = Budget()
    budget.charge(Spend(1.0, 7, 50))
    assert budget.spent() == Spend(1.0, 7, 50)


@pytest.mark.parametrize(
    ("caps", "option"), [(Caps(tokens=5000), "--max-total-tokens"), (Caps(cost=0.005), "--max-cost")]
)
def test_a_small_cap_is_used_but_never_passed(loop, caps, option):
    def script(request):
        return Say(calls=[("list_files", {})], usage=(600, 0, 0, min(400, request.body["max_tokens"])))

    with pytest.raises(TrialError, match=option) as caught:
        loop.run(script, budget=(budget := Budget(caps)), profile={"prices": {"input": 1, "output": 1}})
    assert (caught.value.reason, caught.value.temporary) == ("budget", False)
    assert 4000 <= budget.spent().tokens <= 5000


def test_a_reply_that_the_budget_cut_short_is_an_error_and_no_truncation(loop):
    agent, context = loop.agent([Say("Ha", end="length")]), loop.context(budget=Budget(Caps(tokens=2000)))
    with pytest.raises(TrialError, match="--max-total-tokens"):
        agent.run(context)
    assert (context.transcript.truncations, context.transcript.usage.tokens) == (0, 120)


def test_retries_are_requests(loop):
    with pytest.raises(TrialError, match="--max-requests"):
        loop.run([call("list_files"), error(500)], budget=Budget(Caps(requests=3)))
    assert len(loop.server.requests) == 3


def test_a_reply_of_unknown_size_costs_all_that_was_held(loop):
    budget = Budget(Caps(tokens=100_000))
    loop.run([error(500), Say("Hi", cut=True), Say("Hi", usage=None)], budget=budget, max_tokens=10_000)
    assert 20_000 < budget.spent().tokens < 23_000
