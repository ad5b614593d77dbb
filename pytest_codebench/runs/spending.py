"""What a run has spent: by its records, and by its ledger, which also knows of trials that were cut short."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from ..core.record import Record
from ..core.usage import NO_USAGE, Usage
from ..providers.budget import Budget
from . import stats
from .folder import Run

_ROUNDING = 1e-7


class Unrecorded(BaseModel, frozen=True):
    """What the ledger has and no record does."""

    usage: Usage = NO_USAGE
    """Counted by the provider: for trials that were stopped or crashed, and for the judge."""
    presumed_tokens: int = 0
    """Charged to the budget for requests that the provider gave no count for, as is `presumed_cost`."""
    presumed_cost: float = 0.0


def spent(records: Iterable[Record]) -> Usage:
    """A sum with an unknown part is unknown."""
    return _added([list(vars(record.usage).values()) for record in records if record.verdict != "skipped"])


def unrecorded(run: Run) -> Unrecorded:
    parts = [_unrecorded(part) for part in run.sources or (run,) if part.has_ledger]
    return Unrecorded(
        usage=sum((part.usage for part in parts), NO_USAGE),
        presumed_tokens=sum(part.presumed_tokens for part in parts),
        presumed_cost=sum(part.presumed_cost for part in parts),
    )


def copy_ledger(run: Run, folder: Path) -> None:
    """Add its totals to another folder's ledger."""
    ledger = Budget(folder=run.path)
    if run.has_ledger and any(spend := ledger.spent()):
        Budget(folder=folder).charge(spend, _added(ledger.billed()))


def _unrecorded(run: Run) -> Unrecorded:
    ledger = Budget(folder=run.path)
    metered = [line.usage for line in run.lines if line.usage_source != "self-reported"]
    recorded = {name: sum(getattr(usage, name) or 0 for usage in metered) for name in Usage.model_fields}
    beyond = {name: _excess(amount, recorded[name]) for name, amount in _added(ledger.billed())}
    usage = Usage.model_validate(beyond)
    if not usage.tokens:
        usage = NO_USAGE
    recorded_cost, charged = recorded.pop("cost"), ledger.spent()
    return Unrecorded(
        usage=usage,
        presumed_tokens=max(0, charged.tokens - sum(recorded.values()) - (usage.tokens or 0)),
        presumed_cost=_excess(charged.cost, recorded_cost + (usage.cost or 0)) or 0.0,
    )


def _excess(amount: float | None, over: float) -> float | None:
    if amount is None:
        return None
    return round(amount - over, 9) if amount - over > _ROUNDING else 0


def _added(usages: Sequence[Sequence[float | None]]) -> Usage:
    """Of plain values, since a large run has too many to make a Usage of each."""
    columns = {name: stats.total(usage[at] for usage in usages) for at, name in enumerate(Usage.model_fields)}
    return Usage.model_validate(columns)
