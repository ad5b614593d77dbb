"""Our own copies of the command-line agents, installed once under $CODEBENCH_TEST_TOOLS."""

from installed_tools import from_conda, from_npm, from_pip, once

PACKAGES = {
    "claude-code": ("npm", "@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("npm", "@openai/codex", "0.177.3"),
    "opencode": ("npm", "opencode-ai", "1.19.5"),
    "aider": ("pip", "aider-chat", "0.86.2"),
    "mini-swe-agent": ("pip", "mini-swe-agent", "2.4.6"),
    "gemini-cli": ("npm", "@google/gemini-cli", "0.72.0"),
    "qwen-code": ("npm", "@qwen-code/qwen-code", "0.15.10"),
}


def _ripgrep():
    return once("ripgrep", lambda folder: from_conda(folder, "ripgrep")) / "bin/rg"


def installed(agent):
    """The folder that holds the agent's program, to put first on PATH."""
    installer, package, version = PACKAGES[agent]
    if agent == "opencode":
        folder, search = from_npm(f"{agent}-{version}", f"{package}@{version}"), _ripgrep()
        if not (folder / "rg").exists():
            (folder / "rg").symlink_to(search)
    if installer == "npm":
        return from_npm(f"{agent}-{version}", f"{package}@{version}")
    return from_pip(f"{agent}-{version}", f"{package}=={version}")
