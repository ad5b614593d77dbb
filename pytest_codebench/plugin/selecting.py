"""Which trials run, and in what order: after pytest's own selection come ours, then chains, then the shard."""

from collections.abc import Generator, Iterable, Sequence

import pytest

from ..core.errors import UsageError, unknown
from ..core.record import TrialKey
from ..core.text import digest
from ..runs.folder import Shard
from .cases import Case
from .fixtures import CASE
from .internals import forget_deselection
from .state import State, usage_errors

Trials = dict[pytest.Item, Case]


class Selecting:
    def __init__(self, state: State) -> None:
        self.state, self.options = state, state.options
        known = [loaded.task.id for suite in state.suites.all for loaded in suite.tasks]
        for name in filter(None, (*self.options.task, self.options.from_task)):
            if name not in known:
                raise unknown("task", name, known)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        every = self._in_suite_order({item: item.stash[CASE] for item in items if CASE in item.stash})
        items[:] = _placed(items, every, list(every))
        yield
        before = set(items)
        with usage_errors():
            chosen = self._sharded(self._with_chains(self._chosen(every, before), every))
        if dropped := [item for item in items if item in every and item not in chosen]:
            config.hook.pytest_deselected(items=dropped)
        if added := [item for item in chosen if item not in before]:
            forget_deselection(config, added)
        items[:] = [item for item in items if item not in every or item in chosen] + added
        items[:] = _placed(items, chosen, self._ordered([item for item in items if item in chosen], chosen))

    def _in_suite_order(self, trials: Trials) -> Trials:
        """By tier and then as collected, whatever another plugin has shuffled: shards and --limit depend on it."""
        rank = {
            id(loaded): at for at, loaded in enumerate(each for suite in self.state.suites.all for each in suite.tasks)
        }
        return dict(
            sorted(trials.items(), key=lambda pair: (rank.get(id(pair[1].spec.loaded), len(rank)), pair[1].number))
        )

    def _chosen(self, every: Trials, kept: set[pytest.Item]) -> Trials:
        said, suites = self.options, self.state.suites
        for selector in suites.selectors:
            if not any(_is_named(item, [selector]) for item in every):
                raise UsageError(f"not found: {selector}")
        too_early = set()
        for suite in suites.all if said.from_task else ():
            names = [loaded.task.id for loaded in suite.tasks]
            too_early |= {
                (suite.name, name) for name in names[: names.index(said.from_task) if said.from_task in names else 0]
            }
        planned = self.state.planned_before

        def wanted(item: pytest.Item, case: Case) -> bool:
            task, suite = case.spec.task, case.spec.suite.name
            return (
                (not suites.selectors or suite not in suites.named or _is_named(item, suites.selectors))
                and (not said.task or task.id in said.task)
                and (suite, task.id) not in too_early
                and (said.max_tier is None or (task.tier or 0) <= said.max_tier)
            )

        if planned:  # Selection and sharding were done when the run began.
            return {item: case for item, case in every.items() if item in kept and case.planned.key in planned}
        chosen = {item: case for item, case in every.items() if item in kept and wanted(item, case)}
        first = set(list(dict.fromkeys(case.planned.key[:2] for case in chosen.values()))[: said.limit])
        return {item: case for item, case in chosen.items() if case.planned.key[:2] in first}

    def _with_chains(self, chosen: Trials, every: Trials) -> Trials:
        needed = {key for case in chosen.values() for key in case.earlier}
        return {item: case for item, case in every.items() if item in chosen or (needed and case.planned.key in needed)}

    def _sharded(self, chosen: Trials) -> Trials:
        if not self.options.shard or self.state.planned_before:
            return chosen
        index, count = self.options.shard
        whole = digest(
            sorted(
                digest([case.planned.key, case.planned.task_hash, case.planned.agent_hash]) for case in chosen.values()
            )
        )
        self.state.shard = Shard(index=index, count=count, whole=whole)
        mine = set(list(dict.fromkeys(case.unit for case in chosen.values()))[index - 1 :: count])
        return {item: case for item, case in chosen.items() if case.unit in mine}

    def _ordered(self, items: list[pytest.Item], chosen: Trials) -> list[pytest.Item]:
        """Model by model, since a local server thrashes when they alternate; and each link after those before it."""
        models = list(dict.fromkeys(each.settings.model for each in self.state.contestants))
        if len(set(models) - {None}) > 1:
            items = sorted(items, key=lambda item: models.index(chosen[item].spec.contestant.settings.model))
        by_key: dict[TrialKey, pytest.Item] = {case.planned.key: item for item, case in chosen.items()}
        linked = (each for item in items for each in (*(by_key[k] for k in chosen[item].earlier if k in by_key), item))
        return list(dict.fromkeys(linked))


def _is_named(item: pytest.Item, selectors: Iterable[str]) -> bool:
    node = item.nodeid
    return any(node == each or node.startswith((f"{each}::", f"{each}[", f"{each.rstrip('/')}/")) for each in selectors)


def _placed(items: Sequence[pytest.Item], trials: Trials, order: Sequence[pytest.Item]) -> list[pytest.Item]:
    """The trials in a new order, in the places that trials had. Ordinary tests stay where they are."""
    following = iter(order)
    return [next(following) if item in trials else item for item in items]
