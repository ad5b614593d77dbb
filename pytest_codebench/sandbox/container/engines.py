"""The docker and podman sandboxes: whether they work, and the image that a task runs in."""

import json
import os
import re
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from ...core.errors import TrialError
from ...core.once import Once
from ...core.process import Command, run_tool
from ...core.storage import cache_lock, scratch_folder
from ...core.text import digest, shorten, without_login
from ...tasks import tree as trees
from ...tasks.model import Dockerfile
from ..base import Protection, Session, SessionSpec
from .mounts import WORKSPACE
from .session import ContainerSession, Launch, MountedSession

DEFAULT_IMAGE = "python:3.12-slim"


class _Image(NamedTuple):
    id: str
    workdir: str


class Docker:
    name = "docker"
    runs_images = True
    # SELinux labels would deny the mounts, and relabelling would change the user's files.
    _options: tuple[str, ...] = ("--pull=never", "--stop-timeout=0", "--no-healthcheck", "--security-opt=label=disable")

    def __init__(self) -> None:
        self._images: dict[str, _Image] = {}
        self._answers = Once()

    def _is_rootless(self) -> bool:
        return self._answers.get("rootless", self._ask_if_rootless)

    def _ask_if_rootless(self) -> bool:
        about = run_tool([self.name, "info", "--format={{json .}}"], seconds=60)
        if errors := re.search(rb'"ServerErrors":\["([^"]*)', about):  # Older clients still exit with 0.
            raise TrialError("runner", errors[1].decode(errors="replace"))
        return bool(re.search(rb'name=rootless|"rootless": ?true', about))

    @property
    def stops(self) -> frozenset[Protection]:
        """A rootless engine may have no control groups, and then ignores limits."""
        limits: list[Protection] = [] if self._is_rootless() else ["resources"]
        return frozenset({"writes", "reads", "metadata", "network", "sockets", "signals", "processes", *limits})

    def problem(self) -> str | None:
        try:
            self._is_rootless()
        except TrialError as error:
            return shorten(" ".join(str(error).split()), 300)
        return None

    def open(self, spec: SessionSpec) -> Session:
        image = self._image(spec)
        if not spec.workdir:
            return MountedSession(self._launch(image, WORKSPACE, spec), spec)
        root = spec.workdir if spec.workdir != "." else image.workdir
        return ContainerSession(self._launch(image, f"/{root.strip('/')}", spec), spec)

    def identify(self, spec: SessionSpec) -> str:
        return self._image(spec).id

    def _launch(self, image: _Image, root: str, spec: SessionSpec) -> Launch:
        # In a rootless container, root is the user.
        owner = "0:0" if self._is_rootless() or not hasattr(os, "getuid") else f"{os.getuid()}:{os.getgid()}"
        return Launch(self.name, self._options, image.id, root, owner, lambda: self._named(None, spec).id)

    def _image(self, spec: SessionSpec) -> _Image:
        if spec.saved:
            return self._inspect(spec.saved)
        base = self._built(spec.image, spec) if isinstance(spec.image, Dockerfile) else self._named(spec.image, spec)
        if not spec.requirements:
            return base
        tag = f"codebench-packages:{digest([base.id, sorted(spec.requirements)])}"
        return self._once(tag, partial(self._install, base, spec, tag))._replace(workdir=base.workdir)

    def _named(self, name: str | None, spec: SessionSpec) -> _Image:
        name = os.environ.get("CODEBENCH_IMAGE") or name or DEFAULT_IMAGE
        return self._once(name, partial(run_tool, [self.name, "pull", "--", name], seconds=spec.limits.setup_seconds))

    def _built(self, image: Dockerfile, spec: SessionSpec) -> _Image:
        file = image.dockerfile
        content = {path: (entry.digest(), entry.mode & 0o100) for path, entry in trees.scan(file.parent).items()}
        tag = f"codebench-task:{digest([file.name, content])}"
        argv = [self.name, "build", "--force-rm", f"--tag={tag}", f"--file={file}", str(file.parent)]
        return self._once(tag, partial(run_tool, argv, seconds=spec.limits.setup_seconds))

    def _install(self, base: _Image, spec: SessionSpec, tag: str) -> None:
        pip = ["python3", "-m", "pip", "install", "--quiet", "--no-input", "--", *spec.requirements]
        with scratch_folder() as workspace, scratch_folder() as folder:
            own = SessionSpec(workspace, folder, installing=True)
            with closing(MountedSession(self._launch(base, WORKSPACE, spec), own)) as session:
                if (done := session.exec(Command(pip, spec.limits.setup_seconds))).code != 0:
                    said = shorten(without_login(done.output.strip()), 2000) or "it ran out of time"
                    raise TrialError("setup", f"pip could not install the task's requirements in its image: {said}")
                session.end()
                run_tool([self.name, "commit", session.name, tag])

    def _once(self, name: str, make: Callable[[], object]) -> _Image:
        """However many threads and workers ask for an image that is not there, one of them makes it."""
        with cache_lock(f"image-{digest([self.name, name])}"):
            if name not in self._images:
                with suppress(TrialError):
                    self._images[name] = self._inspect(name)
            if name not in self._images:
                make()
                self._images[name] = self._inspect(name)
        return self._images[name]

    def _inspect(self, name: str) -> _Image:
        about = run_tool([self.name, "image", "inspect", "--format={{.Id}} {{json .Config}}", "--", name]).decode()
        image, _, config = about.partition(" ")
        return _Image(image, (json.loads(config) or {}).get("WorkingDir") or "/")


class Podman(Docker):
    name = "podman"
    _options = (*Docker._options, "--http-proxy=false")  # It would pass on the user's proxy logins.
