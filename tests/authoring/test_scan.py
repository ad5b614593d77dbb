import importlib.util
import json
import shutil
from pathlib import Path

import pytest

from pytest_codebench.authoring.scan import overview, representative, scan
from pytest_codebench.authoring.scan.files import name_of, role_of


def scanned(project, files):
    for name, text in files.items():
        project.write(name, text)
    return scan(project.path, "sample")


def edges(found, *kinds):
    return {(edge.source, edge.target) for edge in found.edges if edge.kind in kinds}


def symbols(found):
    return {(edge.source, edge.target, *edge.symbols) for edge in found.edges if edge.kind == "symbol"}


def test_python_imports_lead_to_modules_and_names_to_their_definitions(project):
    found = scanned(
        project,
        {
            "src/shop/__init__.py": "from .cart import Cart\n",
            "src/shop/cart.py": "import json\nfrom . import tax\n@dataclass\nclass Cart: import shop.db.rows as r\n",
            "src/shop/tax.py": "'''import shop.cart'''\n# from . import cart\n",
            "src/shop/json.py": "",
            "src/shop/db/__init__.py": "",
            "src/shop/db/rows.py": "from ..tax import *\n",
            "tests/test_cart.py": "from shop import Cart\nimport helper\n",
            "tests/helper.py": "",
        },
    )
    assert edges(found, "import") == {
        ("src/shop/__init__.py", "src/shop/cart.py"),
        ("src/shop/cart.py", "src/shop/tax.py"),
        ("src/shop/cart.py", "src/shop/db/rows.py"),
        ("src/shop/db/rows.py", "src/shop/tax.py"),
        ("tests/test_cart.py", "src/shop/__init__.py"),
        ("tests/test_cart.py", "tests/helper.py"),
    }
    assert ("tests/test_cart.py", "src/shop/cart.py", "Cart") in symbols(found)
    assert "tests/test_cart.py" in found.affected(["src/shop/tax.py"])
    assert representative(found)[0].path == "src/shop/cart.py"


def test_script_imports_follow_node_and_typescript_resolution(project):
    found = scanned(
        project,
        {
            "package.json": '{"name": "app", "main": "lib/main.js"}',
            "tsconfig.json": '{// aliases\n"compilerOptions": {"paths": {"@/*": ["./src/*"],}}}',
            "lib/main.js": "const { pad } = require('./text'); log('./lazy.js'); require('fs')\n",
            "lib/text/index.js": "function pad() {}\nimport('../lazy.js')\n",
            "lib/lazy.js": "",
            "src/view.tsx": "import { Row } from '@/rows'\nexport * from './old.js'\nconst a = <b />\n",
            "src/rows.ts": "export interface Row {}\n",
            "src/old.ts": "",
            "test/a.test.js": "require('..')\n",
            "test/b.test.js": "require('app')\n",
            "ets/Page.ets": "import { Card } from './Card'\n@Entry\nstruct Page { build() { Column() { Card() } } }\n",
            "ets/Card.ets": "@Component\nexport struct Card {\n  build() {}\n}\n",
        },
    )
    assert edges(found, "import") == {
        ("lib/main.js", "lib/text/index.js"),
        ("lib/text/index.js", "lib/lazy.js"),
        ("src/view.tsx", "src/rows.ts"),
        ("src/view.tsx", "src/old.ts"),
        ("test/a.test.js", "lib/main.js"),
        ("test/b.test.js", "lib/main.js"),
        ("ets/Page.ets", "ets/Card.ets"),
    }
    assert symbols(found) == {
        ("lib/main.js", "lib/text/index.js", "pad"),
        ("src/view.tsx", "src/rows.ts", "Row"),
        ("ets/Page.ets", "ets/Card.ets", "Card"),
    }
    assert edges(found, "link") == {("package.json", "lib/main.js")}


def test_c_includes_and_calls_are_linked_but_an_ambiguous_or_static_one_is_not(project):
    found = scanned(
        project,
        {
            "app/main.cpp": '#include <hal/uart.h>\n#include "config.h"\nint main() { uart_name(); reset(); }\n',
            "app/config.h": "",
            "boot/config.h": "",
            "include/hal/uart.h": '#include "config.h"\nchar *uart_name(void);\n',
            "hal/uart.c": "static void reset(void) {}\nchar *uart_name(void) { reset(); return 0; }\n",
        },
    )
    assert edges(found, "include") == {("app/main.cpp", "include/hal/uart.h"), ("app/main.cpp", "app/config.h")}
    assert symbols(found) == {("app/main.cpp", "hal/uart.c", "uart_name")}


def test_shell_and_markdown_references(project):
    found = scanned(
        project,
        {
            "bin/deploy": '#!/usr/bin/env bash\n. "$(dirname "$0")/lib.sh"\nannounce\n./bin/build.sh\n',
            "bin/lib.sh": "announce() { echo; }\n",
            "bin/build.sh": "",
            "README.md": "[a](docs/my%20guide.md#top) `[b](bin/lib.sh)`\n\n[c]: bin/deploy\n\n"
            "```\n[d](bin/build.sh)\n```\n",
            "docs/my guide.md": "| a |\n|---|\n| [up](../README.md) [out](https://example.com/README.md) |\n",
        },
    )
    assert (found.files["bin/deploy"].language, found.files["bin/deploy"].role) == ("Shell", "source")
    assert edges(found, "include") == {("bin/deploy", "bin/lib.sh"), ("bin/deploy", "bin/build.sh")}
    assert symbols(found) == {("bin/deploy", "bin/lib.sh", "announce")}
    assert edges(found, "link") == {
        ("README.md", "docs/my guide.md"),
        ("README.md", "bin/deploy"),
        ("docs/my guide.md", "README.md"),
    }


@pytest.mark.parametrize("with_git", [False, True])
def test_ignored_files_links_and_mined_suites_are_left_out(project, need, with_git):
    if with_git:
        need("git")
        project.git("init", "-q")
    names = ["a.log", "build/x.py", "sub/keep.log", "sub/own.py", "own.py", "evals/suite.yaml", "evals/mining.json"]
    (project.path / "outside").symlink_to(project.path.parent)
    ignores = {".gitignore": "\ufeff*.log\r\n/build/\r\n", "sub/.gitignore": "!keep.log\nown.py\n"}
    found = scanned(project, dict.fromkeys(names, "") | ignores)
    assert list(found.files) == [".gitignore", "own.py", "sub/.gitignore", "sub/keep.log"]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("latin-1", "\n")])
def test_a_file_reads_alike_however_it_was_saved(project, encoding, end):
    (project.path / "a.py").write_bytes(end.join(["import b", "# café", "def broken(:"]).encode(encoding))
    (project.path / "logo.py").write_bytes(b"\x89\0\nimport b\n")
    found = scanned(project, {"b.py": ""})
    assert edges(found, "import") == {("a.py", "b.py")}
    assert (overview(found)["lines"], overview(found)["languages"]) == (3, {"Python": 2, "Binary": 1})


def test_roles_and_names():
    paths = {
        "source": "src/app.c",
        "test": "tests/data.json",
        "docs": "docs/conf.py",
        "build": "lib/Makefile",
        "config": "vite.config.js",
        "ci": ".github/workflows/ci.yml",
        "example": "examples/test_it.py",
        "vendored": "third_party/x/tests/test_x.py",
        "generated": "package-lock.json",
        "other": "logo.svg",
    }
    assert {role_of(path): path for path in paths.values()} == paths
    assert {name_of(url) for url in ("https://u:p@example.com/a/shop.git/", "git@example.com:shop.git")} == {"shop"}


def test_a_large_repository_is_drawn_by_folder(project):
    files = {f"p{a}/m{b}.js": f"require('../p{(a + 1) % 12}/m{b}')\n" for a in range(12) for b in range(45)}
    brief = overview(scanned(project, files))
    assert list(brief) == ["name", "commit", "files", "lines", "languages", "roles", "graph"]
    nodes, links = brief["graph"]["nodes"], brief["graph"]["edges"]
    assert len(nodes) == 12
    assert sorted(links) == sorted([nodes.index(f"p{a}/"), nodes.index(f"p{(a + 1) % 12}/"), 45] for a in range(12))


def test_the_command_takes_a_folder_or_a_url_and_refuses_anything_else(project, need):
    need("git")
    project.write("a.py", "import b\n")
    project.write("b.py", "")
    project.git("init", "-q")
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    assert "a.py -> b.py" in project.codebench("scan", ".").stdout
    said = json.loads(project.codebench("scan", project.path.as_uri(), "--json").stdout)
    assert (said["name"], said["commit"]) == ("project", project.git("rev-parse", "HEAD"))
    assert said["edges"] == [{"source": "a.py", "target": "b.py", "kind": "import", "symbols": []}]
    for wrong, cause in [("a.py", "is no folder"), ((project.path / "gone").as_uri(), "cannot clone")]:
        refused = project.codebench("scan", wrong)
        assert (refused.code, cause in refused.output) == (2, True)


@pytest.mark.integration
@pytest.mark.parametrize("package", ["rich", "httpx"])
def test_python_imports_agree_with_grimp(tmp_path, package):
    import grimp

    def module(path):
        return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    shutil.copytree(Path(importlib.util.find_spec(package).origin).parent, tmp_path / package)
    graph = grimp.build_graph(package, cache_dir=None)
    theirs = {(a, b) for a in graph.modules for b in graph.find_modules_directly_imported_by(a) if a != b}
    assert {(module(a), module(b)) for a, b in edges(scan(tmp_path, package), "import")} == theirs
    assert len(theirs) > 50
