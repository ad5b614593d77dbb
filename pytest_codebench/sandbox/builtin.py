"""The sandboxes that we ship, and the choice among them."""

import sys

from ..core.errors import UsageError
from ..core.hooks import Factories
from ..core.registry import Registry
from .base import Sandbox
from .gaps import for_bubblewrap, reachable_daemon

_AUTO = ("bubblewrap", "landlock", "docker", "podman")


def pytest_codebench_sandboxes() -> Factories:
    return {
        "bubblewrap": f"{__package__}.host.bubblewrap:Bubblewrap",
        "landlock": f"{__package__}.host.landlock:Landlock",
        "docker": f"{__package__}.container.engines:Docker",
        "podman": f"{__package__}.container.engines:Podman",
        "local": f"{__package__}.host.local:Local",
    }


def described(sandbox: Sandbox) -> str:
    note = getattr(sandbox, "note", None) if sandbox.stops else "no isolation"
    return f"{sandbox.name} ({note})" if note else sandbox.name


def choose_sandbox(name: str, registry: Registry, *, needs_image: bool = False, harmless: bool = False) -> Sandbox:
    """The sandbox of that name, never another; or for `auto` the first that works and keeps container daemons out of
    reach, or else the first that works.

    `auto` falls back to `local` only for a `harmless` run, in which no model and no outside program acts.
    """
    problems, leaky = [], []
    for candidate in (name,) if name != "auto" else _AUTO[2:] if needs_image else _AUTO:
        sandbox: Sandbox = registry.get("sandboxes", candidate)()
        if (problem := sandbox.problem()) is not None:
            problems.append(f"{candidate}: {problem}")
        elif name == "auto" and not harmless and reachable_daemon(sandbox):
            leaky.append(sandbox)
        else:
            return sandbox
    if leaky:
        return leaky[0]
    if name != "auto":
        raise UsageError(f"the sandbox that you asked for does not work here. {problems[0]}")
    if needs_image:
        raise UsageError(f"this task runs in its own image, which takes docker or podman ({'; '.join(problems)})")
    if harmless:
        return choose_sandbox("local", registry)
    mend = for_bubblewrap() if sys.platform == "linux" else None
    advice = f"Run `{mend}`" if mend else "Install one"
    raise UsageError(
        f"no sandbox works on this machine ({'; '.join(problems)}). "
        f"{advice}, or pass --sandbox=local to give the agent a shell with no protection."
    )
