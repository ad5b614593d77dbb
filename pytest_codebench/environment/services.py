"""A task's services: started in a workspace's session, and ended with it."""

import time
from contextlib import ExitStack

from ..core.errors import TrialError
from ..core.process import Process
from ..core.text import shorten
from ..tasks.model import Service, Task
from .workspace import Workspace


def start_services(workspace: Workspace, task: Task, cleanup: ExitStack) -> None:
    """Each is ready before the next one starts. Raises TrialError."""
    seconds = min(task.limits.service_seconds, task.limits.setup_seconds)
    for name, service in task.services.items():
        log = f"{workspace.session.temp}/service-{name}.log"
        process = workspace.start_service(service.run, log)
        cleanup.callback(process.wait, 1)  # Letting go of it sooner would end it.
        if failure := _wait_for(service, process, workspace, seconds):
            printed = shorten(workspace.run(["tail", "-c", "3000", log]).stdout, 3000)
            raise TrialError("setup", f"the service '{name}' {failure}\nIts log:\n{printed.strip() or '(empty)'}")


def _wait_for(service: Service, process: Process, workspace: Workspace, seconds: float) -> str | None:
    """An exit with 0 is no failure, since `run` may leave a daemon behind."""
    deadline = time.monotonic() + seconds
    while True:
        probe = workspace.run(service.ready or "true", seconds=max(1, deadline - time.monotonic()))
        if code := process.wait(0.05):
            return f"exited with {code} before it was ready."
        if probe.code == 0:
            return None
        if time.monotonic() > deadline:
            return f"was not ready after {seconds:g} s. `{service.ready}` says: {shorten(probe.output.strip(), 500)}"
        time.sleep(0.05)
