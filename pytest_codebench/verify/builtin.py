"""The verifiers that we ship, by name. Each is imported when it is first used."""

from ..core.hooks import Factories
from .imported import VERIFIERS
from .rules import RULES


def pytest_codebench_verifiers() -> Factories:
    modules = {
        "pytest": "pytest_run:PytestVerifier",
        "python": "python_run:PythonVerifier",
        "node": "node_run:NodeVerifier",
        "junit": "junit_run:JUnitVerifier",
        "go": "go_run:GoVerifier",
        "cargo": "cargo_run:CargoVerifier",
        "rust": "rust_run:RustVerifier",
        "jest": "jest_run:JestVerifier",
        "static": "static:StaticVerifier",
        "describe": "descriptive:DescriptiveVerifier",
    }
    return {**RULES, **VERIFIERS, **{name: f"{__package__}.{target}" for name, target in modules.items()}}
