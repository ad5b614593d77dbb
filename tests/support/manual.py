"""Reading the manual's examples, and running them against a scripted model."""

import os
import re
import subprocess
import sys
from pathlib import Path

from model_server import ModelServer

DOCS = Path(__file__).parents[2] / "docs"


def code(text):
    return [
        fenced or indented for fenced, indented in re.findall(r"(?ms)^```\w*\n(.*?)^```|^\n((?:    [^\n]*\n)+)", text)
    ]


def commands(text):
    return re.findall(r"(?m)^(?:    )?((?:\w+=\S+ )?(?:pytest|codebench) (?:-|\w+ [-.\w]).*)$", "\n".join(code(text)))


def run_examples(project, page, but=None):
    """The scripted model solves nothing, so its trials may fail. Nothing may be refused, or end in an error."""
    text = (DOCS / f"{page}.md").read_text()
    for block in code(text):
        if file := re.match(r"# (\S+\.(?:yaml|py|toml))\n", block):
            project.write(file[1], block)
    chosen = [command for command in commands(text) if not (but and re.search(but, command))]
    assert chosen
    with ModelServer() as server:
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        env |= {"PATH": f"{Path(sys.executable).parent}:{env['PATH']}", "CODEBENCH_LIMIT": "1"}
        env |= {"CODEBENCH_BASE_URL": server.url, "OPENAI_BASE_URL": server.url}
        for command in chosen:
            command = re.sub(r"--base-url=\S+", f"--base-url={server.url}", command)
            done = subprocess.run(command, shell=True, cwd=project.path, env=env, capture_output=True, text=True)
            said = f"{command}\n{done.stdout}{done.stderr}"
            may_fail = re.search("--agent=(?!reference)|compare", command) or (page == "ci" and " gate " in command)
            assert done.returncode in ((0, 1) if may_fail else (0,)), said
            assert not re.search(r"(?m)\d+ errors?\b|^Traceback", said), said
