"""Prompts and install scripts, from their templates."""

import shlex
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import yaml

TEMPLATES = Path(__file__).with_name("templates")


@cache
def _jinja() -> jinja2.Environment:
    texts: dict[str, str] = {}
    for name in ("texts.yaml", "scripts.yaml"):
        texts |= yaml.safe_load((TEMPLATES / name).read_text("utf-8"))
    jinja = jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined, loader=jinja2.DictLoader(texts))
    jinja.filters |= {"quoted": shlex.quote, "words": shlex.join}
    return jinja


def render(template: str, /, **values: Any) -> str:
    return _jinja().get_template(template).render(values).strip() + "\n"
