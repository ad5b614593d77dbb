"""What tokens cost: by the user's own prices, else by genai-prices, else unknown."""

import re
from functools import lru_cache
from typing import Any

from ..core.usage import Usage
from .endpoint import Endpoint

# Nobody else can run these models, so a server that offers one passes requests on to its maker.
_CLOSED_MODEL = re.compile(r"gpt-(?!oss)|o\d|claude-|gemini-|grok-")


def cost_of(endpoint: Endpoint, model: str | None, usage: Usage) -> float | None:
    if usage.input is None or usage.output is None:
        return None
    read, written = usage.cache_read or 0, usage.cache_write or 0
    if own := endpoint.prices:
        cached = ((read, own.cache_read), (written, own.cache_write))
        total = sum(count * (own.input if price is None else price) for count, price in cached)
        return (total + usage.input * own.input + usage.output * own.output) / 1e6
    url = None if endpoint.loopback else endpoint.name
    if endpoint.preset.local or (source := _source(endpoint.preset.prices, url, model or "")) is None:
        return None
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=usage.output,
    )
    return float(genai_prices.calc_price(counts, model or "", **source).total_price)


def priced(endpoint: Endpoint, model: str | None) -> bool:
    return cost_of(endpoint, model, Usage(input=1, output=1)) is not None


@lru_cache
def _source(provider: str | None, url: str | None, model: str) -> dict[str, Any] | None:
    """How to look the model up. genai-prices is slow to import, so a model that cannot be listed never loads it."""
    ways: list[dict[str, Any]] = [{"provider_id": provider}] if provider else [{"provider_api_url": url}] if url else []
    for way in ways + [{}] * bool(_CLOSED_MODEL.match(model)):
        import genai_prices

        try:
            genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, **way)
            return way
        except LookupError:
            continue
    return None
