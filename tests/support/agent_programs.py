"""Our own copies of the five command-line agents, installed once under $CODEBENCH_TEST_TOOLS."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from pytest_codebench.core.storage import locked

PACKAGES = {
    "claude-code": ("npm", "@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("npm", "@openai/codex", "0.177.3"),
    "opencode": ("npm", "opencode-ai", "1.19.5"),
    "aider": ("pip", "aider-chat", "0.86.2"),
    "mini-swe-agent": ("pip", "mini-swe-agent", "2.4.6"),
}


def installed(agent):
    """The folder that holds the agent's program, to put first on PATH."""
    installer, package, version = PACKAGES[agent]
    tools = Path(os.environ.get("CODEBENCH_TEST_TOOLS") or Path.home() / ".cache" / "codebench-tests")
    folder = tools / f"{agent}-{version}"
    tools.mkdir(parents=True, exist_ok=True)
    with locked(tools / f"{agent}.lock"):
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            if installer == "npm":
                _run("npm", "install", "--global", f"--prefix={folder}", f"{package}@{version}")
            else:
                _run(sys.executable, "-m", "venv", folder)
                _run(folder / "bin" / "python", "-m", "pip", "install", "--quiet", f"{package}=={version}")
            (folder / "installed").touch()
    return folder / "bin"


def _run(*argv):
    subprocess.run(argv, check=True, stdin=subprocess.DEVNULL)
