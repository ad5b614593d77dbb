"""Go modules."""

import posixpath
import re
from collections.abc import Iterator

from ....tasks.model import Install
from ..recipe import Recipe
from ..texts import render
from .base import Revision, Way

_IMPORTS = re.compile(r"(?ms)^import\s*(\(.*?\)|[^\n]*)")


def tests(revision: Revision) -> list[str]:
    return Recipe(runner="go").tests_among(revision.paths)


def ways(revision: Revision) -> Iterator[Way]:
    newest = revision.newest or revision
    inputs = revision.matching(r"(?!(.*/)?(testdata|vendor)/)(.*/)?go\.(mod|sum|work|work\.sum)")
    module = "".join(re.findall(r'(?m)^module\s+"?([^\s"]+)', newest.text("go.mod"))[:1]) or "project"
    needy = [path for path in inputs if path.endswith("go.mod") and "require" in revision.text(path)]
    # The newest commit's list serves all, so that an import more or less does not cost another install.
    blocks = _IMPORTS.findall(newest.texts(newest.matching(r".*\.go", "source", "test")))
    imports = {name for block in blocks for name in re.findall(r'"([\w./~-]+)"', block)}
    script = render(
        "go",
        module="" if inputs else module,
        folders=[] if revision.has("vendor/modules.txt") else [posixpath.dirname(path) or "." for path in needy],
        imports=sorted(name for name in imports - {"C"} if not f"{name}/".startswith(f"{module}/")),
    )
    yield Way("modules", Recipe(runner="go", install=Install(run=(script,), inputs=tuple(inputs) or ("go.mod",))))
