"""The result of one trial: a line of results.jsonl."""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from .usage import Usage

FORMAT = 1

Verdict = Literal["pass", "fail", "insufficient", "error", "skipped"]
Stop = Literal["done", "max-turns", "timeout", "context-overflow", "refusal", "budget", "error"]


class TrialKey(NamedTuple):
    """Names a trial within a run."""

    suite: str
    task: str
    agent: str
    model: str | None
    variant: str | None
    attempt: int


class Planned(BaseModel, frozen=True, allow_inf_nan=False):
    """What is known of a trial before it runs."""

    format: int = FORMAT
    suite: str
    task: str
    agent: str
    model: str | None = None
    variant: str | None = None
    attempt: int = 1
    task_hash: str = ""
    agent_hash: str = ""
    scoring: Literal["gating", "scored"] = "gating"
    tier: int | None = None
    kind: str | None = None
    mode: str = "agent"
    tags: tuple[str, ...] = ()
    after: str | None = None
    given: tuple[str, ...] = ()
    """The skills and MCP servers that its arm gave the agent: `skill:NAME` and `mcp:SERVER`."""

    @property
    def key(self) -> TrialKey:
        return TrialKey(self.suite, self.task, self.agent, self.model, self.variant, self.attempt)

    def ended(self, verdict: Verdict, reason: str | None, **fields: Any) -> "Record":
        return Record(**{**vars(self), **fields}, verdict=verdict, reason=reason)


class Tally(BaseModel, frozen=True):
    """The scored tests. `missed` also names the unscored tests that the work broke."""

    passed: int = 0
    total: int = 0
    missed: tuple[str, ...] = ()


class Finding(BaseModel, frozen=True):
    """A reason to doubt a pass, and where in the agent's work it shows."""

    kind: str
    path: str
    line: int | None = None
    why: str


class Record(Planned, frozen=True):
    verdict: Verdict
    reason: str | None = None
    score: float | None = None
    tests: Tally = Tally()
    stop: Stop | None = None
    turns: int | None = None
    truncations: int = 0
    seconds: float = 0.0
    sandbox: str | None = None
    usage: Usage = Usage()
    usage_source: Literal["metered", "self-reported", "unknown"] = "unknown"
    model_seconds: float | None = None
    """Time spent waiting for replies, for tokens a second."""
    agent_version: str | None = None
    round: int = 1
    """The round that this verdict comes from."""
    retries: int = 0
    limits: dict[str, int | float | None] = Field(default_factory=dict)
    detail: str = ""
    """Why, for people."""
    notes: tuple[str, ...] = ()
    rules: dict[str, bool] = Field(default_factory=dict)
    """Whether each one-line rule passed, by its text."""
    changes: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Test ids against the untouched workspace, where that was run: fixed, still_failing, regressed, missing,
    newly_skipped, still_skipped."""
    parts: dict[str, float] = Field(default_factory=dict)
    """The weighted parts of a score that is more than a count of tests."""
    descriptive: dict[str, float] = Field(default_factory=dict)
    """Scores from 0 to 1 that describe an open answer and never decide a verdict."""
    folder: str | None = None
    """The trial's files, relative to the run folder."""
    hash_seed: str | None = None
    """The PYTHONHASHSEED of its commands."""
    put_back: tuple[str, ...] = ()
    """The agent's paths that grading removed or restored."""
    suspect: tuple[Finding, ...] = ()
    """What the audit of a pass found."""
    diagnosis: tuple[str, ...] = ()
    """Words for why it did not pass, the likeliest cause first."""
    used: tuple[str, ...] | None = None
    """Those of `given` that the agent really used: `skill:NAME` and `mcp:SERVER/TOOL`. None is unknown."""
    started: str | None = None
    """UTC, in ISO 8601."""
    agent_seconds: float | None = None
    """The part of `seconds` in which the agent acted."""
    lines_changed: int | None = None
    """Lines added and removed in its diff."""


class Isolation(BaseModel, frozen=True):
    """What a run's sandbox did not stop, on the machine where it ran."""

    sandbox: str
    not_stopped: tuple[str, ...] = ()
    daemon: str | None = None
    """The address of a container daemon that was within the agent's reach."""
    mend: str | None = None
    """A command that closes the gaps."""

    def lines(self) -> list[str]:
        lines = []
        if self.not_stopped:
            mend = f". To mend: {self.mend}" if self.mend else ""
            lines.append(f"{self.sandbox} does not stop: {', '.join(self.not_stopped)}{mend}")
        if self.daemon:
            lines.append(f"WARNING: an agent can reach the container daemon at {self.daemon}, and so keys and answers")
        return lines
