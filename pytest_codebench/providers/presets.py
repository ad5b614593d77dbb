"""What we know of each provider."""

from dataclasses import dataclass
from typing import Literal

WireName = Literal["chat", "responses", "messages", "ollama", "http"]


@dataclass(frozen=True)
class Preset:
    url: str
    variables: str
    """The prefix of its _API_KEY, _BASE_URL and _MODEL variables."""
    host: str = ""
    """A pattern for the host and port that it is recognised by."""
    wire: WireName = "chat"
    model: str | None = None
    key_header: str | None = None
    """Where the key goes, if not where the wire format has it."""
    max_tokens: int = 8192
    cap_field: str = "max_tokens"
    prices: str | None = None
    """Its id in genai-prices."""
    local: bool = False
    """The user runs it: it needs no key, has no list price, and loads its model on the first request."""
    url_variable: str | None = None


_NEW_CAP = "max_completion_tokens"

# fmt: off
PRESETS = {
    "openai": Preset("https://api.openai.com/v1", "OPENAI", r"(.+\.)?api\.openai\.com", "responses", "gpt-6.2-sol",
                     max_tokens=32768, cap_field=_NEW_CAP, prices="openai"),
    "anthropic": Preset("https://api.anthropic.com/v1", "ANTHROPIC", r"api\.anthropic\.com", "messages",
                        "claude-sonnet-5-5", max_tokens=32000, prices="anthropic"),
    "azure": Preset("/openai/v1", "AZURE_OPENAI", r".+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
                    key_header="api-key", max_tokens=16384, cap_field=_NEW_CAP, prices="azure",
                    url_variable="AZURE_OPENAI_ENDPOINT"),
    "deepseek": Preset("https://api.deepseek.com", "DEEPSEEK", r"api\.deepseek\.com", prices="deepseek"),
    "gemini": Preset("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI",
                     r"generativelanguage\.googleapis\.com", max_tokens=32768, prices="google"),
    "groq": Preset("https://api.groq.com/openai/v1", "GROQ", r"api\.groq\.com", prices="groq"),
    "mimo": Preset("https://api.xiaomimimo.com/v1", "MIMO", r".+\.xiaomimimo\.com", max_tokens=32768,
                   cap_field=_NEW_CAP),
    "openrouter": Preset("https://openrouter.ai/api/v1", "OPENROUTER", r"openrouter\.ai", max_tokens=16384,
                         prices="openrouter"),
    "sarvam": Preset("https://api.sarvam.ai/v1", "SARVAM", r"api\.sarvam\.ai", key_header="api-subscription-key",
                     max_tokens=4096),
    "ollama": Preset("http://127.0.0.1:11434/v1", "OLLAMA", r".+:11434", "ollama", "qwen3-coder", local=True,
                     url_variable="OLLAMA_HOST"),
    "llama.cpp": Preset("http://127.0.0.1:8080/v1", "LLAMA", model="default", local=True),
    "vllm": Preset("http://127.0.0.1:8000/v1", "VLLM", model="default", local=True),
}
# fmt: on
