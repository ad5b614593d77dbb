"""What tokens cost: by the user's own prices, else by genai-prices, else unknown."""

import re
from functools import lru_cache
from typing import Any

from ..core.usage import Usage
from .endpoint import Endpoint

# Nobody else can run these models, so a server that offers one passes requests on to its maker.
_CLOSED_MODEL = re.compile(r"gpt-(?!oss)|o\d|claude-|gemini-|grok-")


def cost_of(endpoint: Endpoint, model: str | None, usage: Usage, hour_writes: int = 0) -> float | None:
    """`hour_writes` of the tokens written to the cache stay there for an hour."""
    if usage.input is None or usage.output is None:
        return None
    read, written = usage.cache_read or 0, usage.cache_write or 0
    hour_writes = min(hour_writes, written)
    if own := endpoint.prices:
        hourly = 2 * own.input if own.cache_write_1h is None else own.cache_write_1h
        cached = ((read, own.cache_read), (written - hour_writes, own.cache_write), (hour_writes, hourly))
        total = sum(count * (own.input if price is None else price) for count, price in cached)
        return (total + usage.input * own.input + usage.output * own.output) / 1e6
    if (source := _listed(endpoint, model)) is None:
        return None
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=usage.output,
        **({"cache_write_1h_tokens": hour_writes} if hour_writes else {}),
    )
    return float(genai_prices.calc_price(counts, model or "", **source).total_price)


def context_size(endpoint: Endpoint, model: str) -> int | None:
    if (source := _listed(endpoint, model)) is None:
        return None
    import genai_prices

    return genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, **source).model.context_window


def priced(endpoint: Endpoint, model: str | None) -> bool:
    return cost_of(endpoint, model, Usage(input=1, output=1)) is not None


def _listed(endpoint: Endpoint, model: str | None) -> dict[str, Any] | None:
    url = None if endpoint.loopback else endpoint.name
    return None if endpoint.preset.local else _source(endpoint.preset.prices, url, model or "")


@lru_cache
def _source(provider: str | None, url: str | None, model: str) -> dict[str, Any] | None:
    """How to look the model up. genai-prices is slow to import, so a model that cannot be listed never loads it."""
    ways: list[dict[str, Any]] = []
    if provider:
        ways.append({"provider_id": provider})
    elif url:
        ways.append({"provider_api_url": url})
    if _CLOSED_MODEL.match(model):
        ways.append({})  # By its name alone.
    for way in ways:
        import genai_prices

        try:
            genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, **way)
            return way
        except LookupError:
            continue
    return None
