"""The docker and podman sandboxes: whether they work, and the image that a task runs in."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...core.errors import TrialError
from ...core.once import Once
from ...core.process import Command, run_tool
from ...core.storage import cache_folder, cache_lock, scratch_folder
from ...core.text import digest, shorten, without_login
from ...tasks import tree as trees
from ...tasks.model import Dockerfile
from ..base import Package, Protection, Session, SessionSpec
from . import packages
from .live import LiveSession
from .mounts import WORKSPACE
from .session import ContainerSession, Launch, MountedSession

DEFAULT_IMAGE = "python:3.12-slim"
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class _Image(NamedTuple):
    id: str
    workdir: str


class _Engine(NamedTuple):
    rootless: bool
    cpus: int | None


class Docker:
    name = "docker"
    runs_images = True
    # SELinux labels would deny the mounts, and relabelling would change the user's files.
    _options: tuple[str, ...] = ("--pull=never", "--stop-timeout=0", "--no-healthcheck", "--security-opt=label=disable")

    def __init__(self) -> None:
        self._images: dict[str, _Image] = {}
        self._answers = Once()

    @property
    def _engine(self) -> _Engine:
        return self._answers.get("engine", self._ask_engine)

    def _ask_engine(self) -> _Engine:
        about = run_tool([self.name, "info", "--format={{json .}}"], seconds=60)
        if errors := re.search(rb'"ServerErrors":\["([^"]*)', about):  # Older clients still exit with 0.
            raise TrialError("runner", errors[1].decode(errors="replace"))
        if re.search(rb'"OSType": ?"windows"', about):
            raise TrialError("runner", "the engine runs Windows containers; switch it to Linux ones")
        cpus = re.search(rb'"(?:NCPU|cpus)": ?([1-9]\d*)', about)
        return _Engine(bool(re.search(rb'name=rootless|"rootless": ?true', about)), int(cpus[1]) if cpus else None)

    def _shares_disk(self, image: _Image) -> bool:
        """Whether containers run on our kernel and see our folders. Through a virtual machine, a mount may be empty,
        or keep neither owners nor times."""

        def probe() -> bool:
            with ExitStack() as stack, suppress(OSError, TrialError):
                folders = (tempfile.gettempdir(), cache_folder("runners"))
                marks = [stack.enter_context(tempfile.NamedTemporaryFile(dir=folder)).name for folder in folders]
                options = [f"--mount=type=bind,src={mark},dst=/mark{at},readonly" for at, mark in enumerate(marks)]
                run = [self.name, "run", "--rm", "--network=none", *self._options, *options, "--entrypoint=/bin/sh"]
                look = f'[ -f /mark0 ] && [ -f /mark1 ] && read -r id <{_BOOT_ID} && echo "$id"'
                return _BOOT_ID.read_bytes() == run_tool([*run, image.id, "-c", look], seconds=120)
            return False

        return self._answers.get("shares disk", probe)

    @property
    def stops(self) -> frozenset[Protection]:
        """A rootless engine may have no control groups, and then ignores limits."""
        limits: list[Protection] = [] if self._engine.rootless else ["resources"]
        return frozenset({"writes", "reads", "metadata", "network", "sockets", "signals", "processes", *limits})

    def problem(self) -> str | None:
        try:
            self._answers.get("engine", self._ask_engine)
        except TrialError as error:
            return shorten(" ".join(str(error).split()), 300)
        return None

    def open(self, spec: SessionSpec) -> Session:
        image = self._image(spec)
        if spec.limits.cpus and self._engine.cpus:  # Docker refuses more than it has.
            spec = replace(
                spec, limits=spec.limits.model_copy(update={"cpus": min(spec.limits.cpus, self._engine.cpus)})
            )
        if not spec.workdir:
            return _session(self._launch(image, WORKSPACE, spec), spec)
        root = spec.workdir if spec.workdir != "." else image.workdir
        launch = self._launch(image, f"/{root.strip('/')}", spec)
        if spec.container:
            return LiveSession(launch, spec, partial(self._beside, spec))
        return ContainerSession(launch, spec)

    def _beside(self, spec: SessionSpec, image: str | Dockerfile) -> str:
        """The image of a compose service. CODEBENCH_IMAGE stands only for the agent's."""
        return (self._built(image, spec) if isinstance(image, Dockerfile) else self._pulled(image, spec)).id

    def identify(self, spec: SessionSpec) -> str:
        return self._image(spec).id

    def _launch(self, image: _Image, root: str, spec: SessionSpec) -> Launch:
        shared = self._shares_disk(image)
        # In a rootless container, root is the user. With no shared disk, no file is the user's.
        owner = f"{os.getuid()}:{os.getgid()}" if shared and not self._engine.rootless else "0:0"
        volumes = (f"{self._installed(spec.package, image, spec)}:{packages.FOLDER}:ro",) if spec.package else ()
        return Launch(
            self.name, self._options, image.id, root, owner, lambda: self._named(None, spec).id, shared, volumes
        )

    def _installed(self, package: Package, image: _Image, spec: SessionSpec) -> str:
        """The volume that has it."""
        volume = packages.volume_of(package)
        builder = self._named(packages.NODE_IMAGE, spec) if package.installer == "npm" else image

        def install() -> str:
            command, what = packages.install_command(package), f"{package.installer} could not install {package.name}"
            with cache_lock(volume), self._after(command, builder, spec, what, f"{volume}:{packages.FOLDER}"):
                return volume

        return self._answers.get((volume, builder.id), install)

    def _image(self, spec: SessionSpec) -> _Image:
        if spec.saved:
            return self._inspect(spec.saved)
        base = self._built(spec.image, spec) if isinstance(spec.image, Dockerfile) else self._named(spec.image, spec)
        if not spec.requirements:
            return base
        tag = f"codebench-packages:{digest([base.id, sorted(spec.requirements)])}"
        return self._once(tag, partial(self._install, base, spec, tag))._replace(workdir=base.workdir)

    def _named(self, name: str | None, spec: SessionSpec) -> _Image:
        return self._pulled(os.environ.get("CODEBENCH_IMAGE") or name or DEFAULT_IMAGE, spec)

    def _pulled(self, name: str, spec: SessionSpec) -> _Image:
        return self._once(name, partial(run_tool, [self.name, "pull", "--", name], seconds=spec.limits.setup_seconds))

    def _built(self, image: Dockerfile, spec: SessionSpec) -> _Image:
        file = image.dockerfile
        content = {path: (entry.digest(), entry.mode & 0o100) for path, entry in trees.scan(image.folder).items()}
        options = [f"--build-arg={each}" for each in image.args]
        options += [f"--{name}={value}" for name in ("target", "platform") if (value := getattr(image, name))]
        tag = f"codebench-task:{digest([file.name, file.read_bytes().hex(), content, options])}"
        argv = [self.name, "build", "--force-rm", f"--tag={tag}", f"--file={file}", *options, str(image.folder)]
        return self._once(tag, partial(run_tool, argv, seconds=spec.limits.setup_seconds))

    def _install(self, base: _Image, spec: SessionSpec, tag: str) -> None:
        pip = ["python3", "-m", "pip", "install", "--quiet", "--no-input", "--", *spec.requirements]
        with self._after(pip, base, spec, "pip could not install the task's requirements in its image") as container:
            run_tool([self.name, "commit", container, tag])

    @contextmanager
    def _after(self, argv: list[str], image: _Image, spec: SessionSpec, failure: str, *volumes: str) -> Iterator[str]:
        """A stopped container in which an installer has run."""
        with scratch_folder() as workspace, scratch_folder() as folder:
            own = SessionSpec(workspace, folder, installing=True)
            with closing(_session(self._launch(image, WORKSPACE, own)._replace(volumes=volumes), own)) as session:
                if (done := session.exec(Command(argv, spec.limits.setup_seconds))).code != 0:
                    said = shorten(without_login(done.output.strip()), 2000) or "it ran out of time"
                    raise TrialError("setup", f"{failure}: {said}")
                session.end()
                yield session.name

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


def _session(launch: Launch, spec: SessionSpec) -> ContainerSession:
    return MountedSession(launch, spec) if launch.shares_disk else ContainerSession(launch, spec)


class Podman(Docker):
    name = "podman"
    _options = (*Docker._options, "--http-proxy=false")  # It would pass on the user's proxy logins.
