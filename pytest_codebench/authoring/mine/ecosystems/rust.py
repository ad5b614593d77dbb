"""Cargo packages and workspaces."""

import re
from collections.abc import Iterator

from ....tasks.model import Install
from ..recipe import Recipe
from ..texts import render
from .base import Revision, Way

_DEPENDS = re.compile(r"(?m)^\[[^\]\n]*dependencies(\.[^\]\n]+\]|\]\s*(#.*\s*)*[\w\"])")
_TARGETS = r"(.*/)?(src/(lib|main|bin/.*)|(benches|examples|tests)/[^/]*(/main)?|lib|build)\.rs"
_ENV = {
    "RUSTFLAGS": "--cap-lints=warn",  # Older code that denies warnings meets a newer compiler's.
    "CARGO_INCREMENTAL": "0",
    "CARGO_PROFILE_DEV_DEBUG": "0",
}


def tests(revision: Revision) -> list[str]:
    sources = revision.matching(r".*\.rs") if revision.has("Cargo.toml") else []
    return [path for path in sources if re.search(r"#\[(\w+::)?test\b", revision.text(path))]


def ways(revision: Revision) -> Iterator[Way]:
    inputs = revision.matching(r"(.*/)?(Cargo\.(toml|lock)|\.cargo/config(\.toml)?|rust-toolchain(\.toml)?)")
    install = None
    if _DEPENDS.search(revision.texts(path for path in inputs if path.endswith("Cargo.toml"))):
        install = Install(run=(render("rust", stand_ins=revision.matching(_TARGETS)),), inputs=tuple(inputs))
    yield Way("cargo", Recipe(runner="rust", install=install, env=_ENV))
