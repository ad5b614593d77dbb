"""Where the suites that come with the package are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# Inside the package in a wheel; beside it in a checkout.
SHIPPED = next(
    (folder for folder in (_PACKAGE / "benchmark_tasks", _PACKAGE.parent / "benchmark_tasks") if folder.is_dir()),
    _PACKAGE / "benchmark_tasks",
)


def shipped_suites() -> dict[str, Path]:
    return {file.parent.name: file.parent for file in sorted(SHIPPED.glob("*/suite.yaml"))}
