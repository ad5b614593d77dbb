"""The verifiers that we ship, by name. Each is imported when it is first used."""

from ..core.hooks import Factories
from .imported import VERIFIERS
from .rules import RULES


def pytest_codebench_verifiers() -> Factories:
    modules = {
        "pytest": "runners.pytest:PytestVerifier",
        "python": "runners.python:PythonVerifier",
        "node": "runners.node:NodeVerifier",
        "junit": "runners.junit:JUnitVerifier",
        "go": "runners.go:GoVerifier",
        "cargo": "runners.cargo:CargoVerifier",
        "rust": "runners.rust:RustVerifier",
        "jest": "runners.jest:JestVerifier",
        "static": "static:StaticVerifier",
        "describe": "descriptive:DescriptiveVerifier",
    }
    return {**RULES, **VERIFIERS, **{name: f"{__package__}.{target}" for name, target in modules.items()}}
