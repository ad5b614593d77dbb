"""Finds agents, verifiers, sandboxes and task formats by name."""

import importlib
import pkgutil
from collections.abc import Callable
from importlib import metadata
from typing import Any, Literal

import pluggy

from . import hooks
from .errors import unknown

Kind = Literal["agents", "verifiers", "sandboxes", "task_formats"]

_BUILT_IN = ("agents.builtin", "verify.builtin", "sandbox.builtin", "tasks.formats")
_SINGULAR = {"agents": "agent", "verifiers": "rule or verifier", "sandboxes": "sandbox", "task_formats": "task format"}


class Registry:
    def __init__(self, plugins: pluggy.PluginManager | None = None) -> None:
        """`plugins` is pytest's manager. Outside pytest, the installed pytest plugins are asked."""
        self._plugins = plugins
        self._built_in = _manager([importlib.import_module(f"pytest_codebench.{name}") for name in _BUILT_IN])
        self._found: dict[Kind, dict[str, Any]] = {}

    def names(self, kind: Kind) -> list[str]:
        return list(self._factories(kind))

    def get(self, kind: Kind, name: str) -> Callable[..., Any]:
        factories = self._factories(kind)
        if name not in factories:
            self._found.pop(kind)  # A conftest.py that pytest loaded since may have added it.
            factories = self._factories(kind)
        if name not in factories:
            raise unknown(_SINGULAR[kind], name, factories)
        if isinstance(factories[name], str):
            factories[name] = pkgutil.resolve_name(factories[name])
        factory: Callable[..., Any] = factories[name]
        return factory

    def _factories(self, kind: Kind) -> dict[str, Any]:
        if kind not in self._found:
            self._plugins = self._plugins or _manager(_installed_plugins())
            found: dict[str, Any] = {}
            for manager in (self._plugins, self._built_in):  # So a third party may replace a built-in.
                for mapping in getattr(manager.hook, f"pytest_codebench_{kind}")():
                    found |= {name: factory for name, factory in mapping.items() if name not in found}
            self._found[kind] = found
        return self._found[kind]


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        """As in pytest, a hook is known by its name and needs no decorator."""
        return (super().parse_hookimpl_opts(plugin, name) or {}) if name.startswith("pytest_codebench_") else None


def _manager(plugins: list[object]) -> pluggy.PluginManager:
    manager = _Manager("pytest")
    manager.add_hookspecs(hooks)
    for plugin in plugins:
        manager.register(plugin)
    return manager


def _installed_plugins() -> list[object]:
    """Only plugins that mention us are imported: loading every pytest plugin takes seconds in a large environment."""

    def mentions_us(entry: metadata.EntryPoint) -> bool:
        words = [entry.name, entry.value, *((entry.dist.requires or []) if entry.dist else [])]
        return entry.module != "pytest_codebench.plugin" and any("codebench" in word for word in words)

    return [entry.load() for entry in metadata.entry_points(group="pytest11") if mentions_us(entry)]
