"""Running a task's `install` once, for all tasks, workers and later runs that would get the same from it."""

import os
import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import TrialError, Violation
from ..core.once import Once
from ..core.storage import cache_folder, cache_lock, remove_tree
from ..core.text import Redactor, digest, printable, without_login
from ..tasks import tree as trees
from ..tasks.model import Install
from ..tasks.tree import Tree
from .in_place import new_snapshot
from .installed import MANIFEST, Installed, Manifest, publish
from .snapshot import Log, Site, run_commands

PROGRESS_SECONDS = 5


def _to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def inputs_of(install: Install, files: Tree) -> Tree:
    if install.inputs is None:
        return files
    return {path: entry for path, entry in files.items() if trees.matches(path, install.inputs)}


@dataclass
class Installs:
    announce: Callable[[str], object] = _to_stderr
    failures: Path | None = None
    """A folder through which the processes of one run tell each other of a failed install."""
    _once: Once = field(default_factory=Once)

    def get(self, site: Site, install: Install, inputs: Tree, toolchains: object, log: Log) -> Installed:
        """Raises TrialError, the same for every task that shares the install."""
        content = {path: (entry.digest(), entry.mode) for path, entry in inputs.items()}
        place = [site.sandbox.name, site.task.workdir, str(cache_folder("installs"))]
        folder = cache_folder("installs") / digest([install.run, content, site.task.env, toolchains, place])

        def find_or_make() -> Installed:
            with cache_lock(f"installs-{folder.name}", cancel=site.cancel):
                with suppress(OSError, ValueError, KeyError, TrialError):
                    return _found(folder, site)
                remove_tree(folder)
                with self._failing_once(folder.name), self._progress(install, log) as progress:
                    _make(folder, site, install, inputs, progress)
                return Installed(folder)

        return self._once.get(folder, find_or_make)

    @contextmanager
    def _failing_once(self, key: str) -> Iterator[None]:
        if self.failures and (self.failures / key).exists():
            raise TrialError("setup", (self.failures / key).read_text("utf-8"))
        try:
            yield
        except (TrialError, Violation, OSError) as error:
            cause = Redactor()(without_login(f"the install failed: {error}"))
            if self.failures:
                (self.failures / key).write_text(cause, "utf-8")
            raise TrialError("setup", cause) from None

    @contextmanager
    def _progress(self, install: Install, log: Log) -> Iterator[Log]:
        began, over, redact, latest = time.monotonic(), threading.Event(), Redactor(), [b""]

        def say(text: str) -> None:
            self.announce("codebench: " + " ".join(printable(redact(without_login(text))).split())[:160])

        def hear(chunk: bytes) -> None:
            latest[0] = (latest[0] + chunk)[-4000:]
            log(chunk)

        def tick() -> None:
            while not over.wait(PROGRESS_SECONDS):
                last_line = latest[0].strip().decode(errors="replace").replace("\r", "\n").rpartition("\n")[2]
                say(f"installing, {time.monotonic() - began:.0f} s so far: {last_line}")

        say(f"installing: {' && '.join(install.run)}")
        threading.Thread(target=tick, daemon=True).start()
        try:
            yield hear
        finally:
            over.set()
        say(f"installed in {time.monotonic() - began:.1f} s")


def _found(folder: Path, site: Site) -> Installed:
    installed = Installed(folder)
    site.identify(installed.saved)
    with suppress(OSError):
        os.utime(folder / MANIFEST)  # So `codebench cache` knows when it was last used.
    return installed


def _make(folder: Path, site: Site, install: Install, inputs: Tree, log: Log) -> None:
    """It is made in a slot, like a trial's work, so one that fails or is killed has not touched the cache."""
    with closing(new_snapshot(site)) as snapshot:
        workspace = snapshot.open(inputs, "install", keep_as=folder.name)
        if failure := run_commands(workspace, install.run, site.task.limits.setup_seconds, log):
            unmatched = [each for each in install.inputs or () if not any(trees.matches(p, [each]) for p in inputs)]
            raise TrialError("setup", failure + "".join(f"\nNo file matches the input '{each}'." for each in unmatched))
        saved, session = snapshot.save(workspace.session)
        changes = trees.difference(inputs, snapshot.collect(workspace))
        slot = snapshot.slot
        manifest = Manifest(
            id=secrets.token_hex(8),
            commands=[Redactor()(command) for command in install.run],
            inputs=frozenset(inputs),
            sandbox=site.sandbox.name,
            saved=saved,
            slot=str(slot.folder),
            session=str(session),
        )
        publish(folder, manifest, changes, slot.home.take(snapshot.new_store()) if slot.home.surveyed else {})
