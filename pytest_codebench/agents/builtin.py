"""The agents that we ship, by name. Each is imported when it is first used."""

from ..core.hooks import Factories

_PRESETS = ("claude-code", "codex", "opencode", "aider", "mini-swe-agent", "gemini-cli", "qwen-code")


def pytest_codebench_agents() -> Factories:
    modules = {
        "reference": "baselines:Reference",
        "noop": "baselines:Noop",
        "echo": "baselines:Echo",
        "command": "command:CommandAgent",
        "replay": "replay:Replay",
        "acp": "acp_agent:AcpAgent",
        **dict.fromkeys(_PRESETS, "programs:preset"),
        **dict.fromkeys(("openai", "anthropic", "ollama"), "loop:ToolLoop"),
    }
    return {name: f"{__package__}.{target}" for name, target in modules.items()}
