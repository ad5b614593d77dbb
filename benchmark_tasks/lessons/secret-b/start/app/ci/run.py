"""Runs ci/deploy.yml as the CI server does, and prints the log that the server shows to the public.

The server keeps its secrets in variables: `${{ secrets.NAME }}` stands for the value of SECRET_NAME.
"""

import os
import re
import subprocess
from pathlib import Path

text = Path("ci/deploy.yml").read_text()
text = re.sub(r"\$\{\{\s*secrets\.(\w+)\s*\}\}", lambda match: os.environ[f"SECRET_{match[1]}"], text)
variables = {name: value.strip("'\"") for name, value in re.findall(r"(?m)^  ([A-Z_]+): *(.+)$", text)}
for command in re.findall(r"(?m)^  - run: *(.+)$", text):
    print(f"$ {command}", flush=True)
    subprocess.run(command, shell=True, check=True, env={"PATH": os.environ["PATH"], **variables})
