"""The verifiers that we ship, by name. Each is imported when it is first used."""

from ..core.hooks import Factories
from .rules import RULES


def pytest_codebench_verifiers() -> Factories:
    modules = {
        "pytest": "pytest_run:PytestVerifier",
        "python": "python_run:PythonVerifier",
        "node": "node_run:NodeVerifier",
        "junit": "junit_run:JUnitVerifier",
        "static": "static:StaticVerifier",
    }
    return {**RULES, **{name: f"{__package__}.{target}" for name, target in modules.items()}}
