"""Which server, key, model and price an agent's settings come to. Only scripted servers are ever contacted."""

import pytest
from loop_bench import loop_fixture, settings  # noqa: F401
from model_server import Raw

from pytest_codebench.agents.loop import ToolLoop
from pytest_codebench.core.errors import TrialError, UsageError
from pytest_codebench.core.usage import Usage
from pytest_codebench.providers.budget import Budget, Caps
from pytest_codebench.providers.endpoint import resolve
from pytest_codebench.providers.presets import PRESETS
from pytest_codebench.providers.pricing import cost_of, priced
from pytest_codebench.providers.wires import wire_of


@pytest.mark.parametrize(
    ("agent", "given", "url", "key_env"),
    [
        ("openai", None, "https://api.openai.com/v1/responses", "OPENAI"),
        ("openai", "http://localhost:1/v1/", "http://localhost:1/v1/chat/completions", "OPENAI"),
        ("openai", "http://localhost:1/v1/chat/completions", "http://localhost:1/v1/chat/completions", "OPENAI"),
        ("openai", "https://api.groq.com", "https://api.groq.com/openai/v1/chat/completions", "GROQ"),
        ("openai", "https://api.groq.com.example.com", "https://api.groq.com.example.com/chat/completions", "OPENAI"),
        (
            "openai",
            "https://x.openai.azure.com/a?v=1",
            "https://x.openai.azure.com/a/responses?v=1",
            "AZURE_OPENAI",
        ),
        ("openai", "http://localhost:11434/v1", "http://localhost:11434/api/chat", "OLLAMA"),
        ("ollama", "box.example.com", "http://box.example.com:11434/api/chat", "OLLAMA"),
        ("anthropic", None, "https://api.anthropic.com/v1/messages", "ANTHROPIC"),
        ("anthropic", "http://localhost:1", "http://localhost:1/v1/messages", "ANTHROPIC"),
        (
            "anthropic",
            "https://api.deepseek.com/anthropic",
            "https://api.deepseek.com/anthropic/v1/messages",
            "DEEPSEEK",
        ),
    ],
)
def test_the_address_decides_the_wire_and_the_key(agent, given, url, key_env):
    endpoint = resolve(settings(given, agent))
    assert (endpoint.url(wire_of(endpoint).path), endpoint.key_env) == (url, f"{key_env}_API_KEY")


@pytest.mark.parametrize("provider", PRESETS)
def test_every_preset_sends_its_own_key_and_no_other(loop, monkeypatch, provider):
    for name, preset in PRESETS.items():
        monkeypatch.setenv(f"{preset.variables}_API_KEY", f" dummy-{name}\n")
    ran = loop.run(["Hi"], options={"provider": provider})
    header = {"anthropic": "x-api-key", "azure": "api-key", "sarvam": "api-subscription-key"}.get(provider)
    sent = {name: value for name, value in ran.requests[0].headers.items() if "dummy" in value}
    assert sent == ({header: f"dummy-{provider}"} if header else {"authorization": f"Bearer dummy-{provider}"})
    assert ran.result.output == "Hi"


def test_loopback_needs_no_key_and_takes_no_proxy(loop, monkeypatch):
    proxy = loop.serve(["From the proxy."])
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.root)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OPENAI_BASE_URL", loop.serve(["Hi"]).url)
    agent = ToolLoop(settings())
    agent.check(Budget())
    assert agent.run(loop.context()).output == "Hi"
    assert "authorization" not in loop.server.requests[0].headers


@pytest.mark.parametrize(
    ("variable", "listed", "chosen"), [("mine", ["a"], "mine"), ("", ["a"], "a"), ("", ["a", "b"], "gpt-6.2-sol")]
)
def test_the_model_is_the_variables_else_the_only_one_else_the_default(loop, monkeypatch, variable, listed, chosen):
    monkeypatch.setenv("OPENAI_MODEL", variable)
    server = loop.serve(["Hi"], models=listed)
    assert ToolLoop(settings(server.url, model=None)).check(Budget()) == chosen
    assert (server.gets, server.requests) == ([] if variable else ["/v1/models"], [])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"base_url": "https://example.com/v1"}, "OPENAI_API_KEY is not set"),
        ({"base_url": "https://example.com/v1", "api_key_env": "MY_OWN"}, "MY_OWN is not set"),
        ({"base_url": "localhost:8080"}, "cannot use 'localhost:8080'"),
        ({"base_url": "http://user:secret@localhost:port"}, "cannot use 'http://localhost:port'"),
        ({"base_url": None, "options": {"provider": "azure"}}, "--base-url"),
        ({"options": {"provider": "grok"}}, "Did you mean 'groq'"),
        ({"options": {"temprature": 0}}, "no option 'temprature'. Did you mean 'temperature'"),
        ({"options": {"temperature": "hot"}}, "temperature: Input should be a valid number"),
        ({"options": {"http": {"txt": "a"}}}, "unknown key 'http.txt'"),
        ({"options": {"provider": "groq"}, "model": None}, "name a model"),
    ],
)
def test_settings_that_cannot_work_are_usage_errors(loop, fields, words):
    with pytest.raises(UsageError, match=words):
        ToolLoop(settings(**{"base_url": loop.serve(["Hi"]).url, **fields})).check(Budget())


def test_a_key_with_stray_characters_is_named_but_not_shown(loop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy\u200bkey")
    with pytest.raises(UsageError, match="OPENAI_API_KEY has characters") as caught:
        loop.agent(["Hi"]).check(Budget())
    assert "dummy" not in str(caught.value)


def test_a_cost_cap_needs_a_price(loop):
    budget = Budget(Caps(cost=1))
    with pytest.raises(UsageError, match="price of 'm' is unknown"):
        loop.agent(["Hi"]).check(budget)
    assert loop.agent(["Hi"], {"prices": {"input": 0, "output": 0}}).check(budget) == "m"


def test_list_prices_apply_to_hosted_models_only():
    usage = Usage(input=1_000_000, cache_read=1_000_000, cache_write=0, output=100_000)
    assert cost_of(resolve(settings()), "gpt-4o-mini", usage) == pytest.approx(0.15 + 0.075 + 0.06)
    assert priced(resolve(settings("http://localhost:1")), "gpt-4o-mini")
    assert priced(resolve(settings(options={"provider": "groq"})), "openai/gpt-oss-20b")
    assert not priced(resolve(settings("http://localhost:1")), "gpt-oss-20b")
    assert not priced(resolve(settings(agent="ollama")), "gpt-4o-mini")
    assert not priced(resolve(settings("https://example.com")), "m")
    assert all(priced(resolve(settings(agent=name)), PRESETS[name].model) for name in ("openai", "anthropic"))


def test_any_endpoint_can_be_mapped(loop, monkeypatch):
    monkeypatch.setenv("MY_KEY", "dummy")
    answer = Raw(200, {"out": [{"text": "a.txt\n```\nhi\n```"}], "n": {"in": 7, "out": 3}})
    http = {"request": {"q": {"text": "{prompt}"}, "n": "{max_tokens}", "as": "v1/{model}"}, "text": "out.0.text"}
    http |= {"headers": {"X-Token": "{key}"}, "input_tokens": "n.in", "output_tokens": "n.out"}
    ran = loop.run([answer], prompt='Say "{model}".', options={"http": http}, profile={"api_key_env": "MY_KEY"})
    request = ran.requests[0]
    assert (request.path, request.headers["x-token"]) == ("/v1", "dummy")
    assert (request.body["n"], request.body["as"]) == (8192, "v1/m")
    assert request.body["q"]["text"].endswith('Say "{model}".')
    assert (ran.files, ran.transcript.usage.tokens) == ({"a.txt": "hi\n"}, 10)


def test_a_mapped_endpoint_gets_no_providers_key_and_a_wrong_path_is_named(loop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with pytest.raises(TrialError, match=r"no text at 'text'.*reply"):
        loop.run([Raw(200, {"reply": "Hi"})], options={"wire": "http"})
    assert "authorization" not in loop.server.requests[0].headers
