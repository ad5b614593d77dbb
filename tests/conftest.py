"""Three tiers: plain tests need only Python; `--tier=integration` and `--tier=full` each run one slower tier."""

import os
import shutil
import signal

import pytest
from project import Project

TIERS = ("quick", "integration", "full")


def pytest_addoption(parser):
    parser.addoption("--tier", choices=(*TIERS, "all"), default="quick", help="which tier of our own tests to run")


def tier_of(item):
    return next((name for name in reversed(TIERS) if item.get_closest_marker(name)), "quick")


def pytest_collection_modifyitems(config, items):
    if (tier := config.getoption("tier")) != "all":
        config.hook.pytest_deselected(items=[item for item in items if tier_of(item) != tier])
        items[:] = [item for item in items if tier_of(item) == tier]


@pytest.fixture
def need(request):
    """Returns a program's path. Without it a quick test skips; a slower tier is meant to have it, and fails."""

    def find(program):
        if path := shutil.which(program):
            return path
        stop = pytest.skip if tier_of(request.node) == "quick" and not os.environ.get("CI") else pytest.fail
        return stop(f"{program} is not installed")

    return find


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test may find the developer's keys, endpoints, Docker daemon or cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.endswith(("_API_KEY", "_BASE_URL")) or name.startswith(("OPENAI_", "ANTHROPIC_", "OLLAMA_")):
                patch.delenv(name)
        patch.delenv("GITHUB_STEP_SUMMARY", raising=False)
        patch.delenv("CODEBENCH_CGROUP", raising=False)
        patch.delenv("TOX_ENV_DIR", raising=False)  # With it, every pytest that a test starts would share one cache.
        patch.setenv("CODEBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("DOCKER_HOST", f"unix://{tmp_path_factory.mktemp('engine')}/none")
        # Without bytecode, every pytest that a test starts would compile all its plugins again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        # A shell's background job ignores Ctrl-C, and so would every process that a test sends it to.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
