"""The routes. A request can only choose among what the operator started the server with."""

import json
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, StreamingResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, BeforeValidator, Field
from starlette.types import Receive, Scope, Send

from ..core.errors import UsageError, unknown
from ..core.text import encodable
from ..runs.folder import load_run, new_run_name
from ..tasks.listing import suite_facts, task_facts
from ..tasks.suite import Suite
from .guard import Guard
from .jobs import HEARTBEAT, Job, described

# In JSON, 5.0 is a whole number too. Bounds must come before this, or the OpenAPI page loses them.
_WHOLE = BeforeValidator(lambda value: int(value) if isinstance(value, float) and value.is_integer() else value)


class RunRequest(BaseModel, extra="forbid", strict=True):
    suite: str | None = Field(None, description="Default: the first suite.")
    tasks: list[str] | None = Field(None, min_length=1, max_length=2000, description="Default: all.")
    maxTier: Annotated[int, Field(ge=0, le=1_000_000), _WHOLE] | None = None
    maxIterations: Annotated[int, Field(ge=1, le=10_000), _WHOLE] | None = Field(
        None, description="The agent's turns in each task."
    )
    timeoutMs: Annotated[int, Field(ge=1, le=86_400_000), _WHOLE] | None = Field(
        None, description="The agent's time in each task."
    )
    continuous: bool | None = None
    lsp: bool | None = None

    def arguments(self) -> list[str]:
        seconds = self.timeoutMs and self.timeoutMs / 1000
        values = {"max-tier": self.maxTier, "max-turns": self.maxIterations, "agent-timeout": seconds}
        pairs = [*values.items(), *(("task", task) for task in self.tasks or ())]
        flags = [f"--codebench-{name}" for name in ("continuous", "lsp") if getattr(self, name)]
        return [*(f"--codebench-{name}={value}" for name, value in pairs if value is not None), *flags]


class Problem(BaseModel):
    detail: str


class _Events(StreamingResponse):
    """Server-sent events. However the response ends, so does its run."""

    media_type = "text/event-stream"

    def __init__(self, job: Job) -> None:
        super().__init__(_as_text(job), headers={"Cache-Control": "no-store"})
        self.job = job

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self.job.stop()


_MEANINGS = {
    400: "The body is not JSON",
    401: "No valid token",
    404: "No such suite, task or run",
    422: "A value is wrong",
    429: "Too many runs at once",
    500: "The run could not be done",
}
_PROBLEM = {"application/json": {"schema": Problem.model_json_schema()}}
_EVENT = {"type": "object", "properties": {"event": {"enum": ["task-start", "task-done", "done", "error"]}}}
_STREAM: dict[int | str, Any] = {200: {"content": {"text/event-stream": {"itemSchema": _EVENT}}}}
Asked = Annotated[RunRequest | None, Body()]


class Service:
    def __init__(self, suites: Mapping[Path, Suite], arguments: Sequence[str], runs: Path, most: int) -> None:
        self.suites = {suite.name: (path, suite) for path, suite in suites.items()}
        self.arguments, self.runs, self.most = arguments, runs, most
        self.jobs: list[Job] = []

    def list_suites(self) -> list[dict[str, Any]]:
        return [suite_facts(suite) for _, suite in self.suites.values()]

    def list_tasks(self, suite: str | None = None) -> list[dict[str, Any]]:
        """What each task is about; never its tests or its solution."""
        return [task_facts(loaded) for loaded in self._suite(suite)[1].tasks]

    async def run(self, request: Request, body: Asked = None) -> dict[str, Any]:
        """Run a benchmark and answer with its summary and records. Hanging up cancels it."""
        job = self._start(body or RunRequest())
        try:
            async for event in job.events():
                if event and event[0] == "done":
                    return event[1]
                if event and event[0] == "error":
                    raise HTTPException(500, event[1]["detail"])
                if await request.is_disconnected():
                    break
            return {}
        finally:
            job.stop()

    async def stream(self, body: Asked = None) -> StreamingResponse:
        """The same as events: `task-start` and `task-done` for each trial, then `done` or `error`."""
        return _Events(self._start(body or RunRequest()))

    def list_runs(self) -> list[dict[str, Any]]:
        """Newest first."""
        listed, going = [], {job.folder for job in self.jobs if job.running}
        for name, folder in sorted(self._past().items(), reverse=True):
            with suppress(UsageError):
                run = load_run(folder)
                about = {"id": name, "started": run.info.started, "suites": list(run.info.suites)}
                passed = sum(record.verdict == "pass" for record in run.records)
                counts = {"planned": len(run.plan), "finished": len(run.records), "passed": passed}
                listed.append({**about, "running": folder in going, **counts})
        return listed

    def get_run(self, id: str) -> dict[str, Any]:
        return described(self._folder(id))

    def dashboard(self, id: str) -> HTMLResponse:
        if not (page := self._folder(id) / "report.html").is_file():
            raise HTTPException(404, "this run has no dashboard: it has not ended")
        return HTMLResponse(page.read_bytes())

    def more_trials(self, id: str, number: int) -> HTMLResponse:
        if not (page := self._folder(id) / "report-trials" / f"{number}.html").is_file():
            raise HTTPException(404, "the dashboard has no such page")
        return HTMLResponse(page.read_bytes())

    def _past(self) -> dict[str, Path]:
        return {file.parent.name: file.parent for file in self.runs.glob("*/run.json")}

    def _folder(self, name: str) -> Path:
        if (folder := self._past().get(name)) is None:
            raise HTTPException(404, "no such run")
        return folder

    def _suite(self, name: str | None) -> tuple[Path, Suite]:
        if name is not None and name not in self.suites:
            raise HTTPException(404, encodable(str(unknown("suite", name[:200], self.suites))))
        return self.suites[name] if name is not None else next(iter(self.suites.values()))

    def _start(self, body: RunRequest) -> Job:
        path, suite = self._suite(body.suite)
        tiers = {loaded.task.id: loaded.task.tier or 0 for loaded in suite.tasks}
        if stray := [name for name in body.tasks or () if name not in tiers]:
            raise HTTPException(404, encodable(str(unknown("task", stray[0][:200], tiers))))
        if body.maxTier is not None and min(tiers[name] for name in body.tasks or tiers) > body.maxTier:
            raise HTTPException(404, f"no task is in tier {body.maxTier} or below")
        self.jobs = [job for job in self.jobs if job.running]
        if len(self.jobs) >= self.most:
            raise HTTPException(429, f"the limit of {self.most} runs at once is reached", {"Retry-After": "10"})
        arguments = [*self.arguments, f"--codebench-suite={path}", *body.arguments()]
        self.jobs.append(Job(arguments, self.runs / new_run_name()))
        return self.jobs[-1]


async def _as_text(job: Job) -> AsyncIterator[str]:
    last = 0.0
    async for event in job.events():
        if event or time.monotonic() - last > HEARTBEAT:
            last = time.monotonic()
            yield f"event: {event[0]}\ndata: {json.dumps(event[1])}\n\n" if event else ": heartbeat\n\n"


async def _invalid(request: Request, error: Exception) -> JSONResponse:
    causes = error.errors() if isinstance(error, RequestValidationError) else ()
    said = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in causes[:5])
    return JSONResponse({"detail": encodable(said)}, 422)


def make_app(service: Service, token: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        for job in service.jobs:
            job.stop()

    router = APIRouter(
        prefix="/api/benchmark",
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # For the schema. The Guard enforces it.
        responses={code: {"description": meaning, "content": _PROBLEM} for code, meaning in _MEANINGS.items()},
    )
    router.get("/suites")(service.list_suites)
    router.get("/tasks")(service.list_tasks)
    router.post("/run")(service.run)
    router.post("/run/stream", response_class=StreamingResponse, status_code=200, responses=_STREAM)(service.stream)
    router.get("/runs")(service.list_runs)
    router.get("/runs/{id}")(service.get_run)
    router.get("/runs/{id}/report", response_class=HTMLResponse)(service.dashboard)
    app = FastAPI(title="codebench", version=metadata.version("pytest-codebench"), lifespan=lifespan, redoc_url=None)
    app.include_router(router)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_middleware(Guard, token=token)
    return app
