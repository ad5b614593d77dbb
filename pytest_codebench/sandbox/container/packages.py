"""An agent's program for containers: its Linux build, installed once into a volume that any image can mount."""

import shlex

from ...core.text import digest
from ..base import Package

FOLDER = "/codebench-agent"
NODE_IMAGE = "node:22-slim"

# It brings its own Node, which stays off PATH: the task may need another. Some packages' programs are native.
_NPM = """npm install --global --prefix="$PWD/npm" --no-audit --no-fund -- "$1"
cp -L "$(command -v node)" node
head -c 40 "npm/bin/$0" | grep -q '^#!.*node' && interpreter="$PWD/node"
chmod -R a+rX npm node
printf '#!/bin/sh\\nexec %s "%s" "$@"\\n' "$interpreter" "$PWD/npm/bin/$0" >launcher"""

# It runs on the image's Python, so there is a copy for each version of that.
_PYTHON_TAG = "import sysconfig; print(sysconfig.get_config_var('SOABI'))"
_RUN_WITH_PYTHON = f"""import runpy, site, sys, sysconfig
folder = '{FOLDER}/' + sysconfig.get_config_var('SOABI')
sys.path.insert(0, folder); site.addsitedir(folder); del sys.argv[0]
runpy.run_path(folder + '/bin/' + sys.argv[0], run_name='__main__')"""
_PYTHON_LAUNCHER = f'#!/bin/sh\nexec python3 -I -c {shlex.quote(_RUN_WITH_PYTHON)} "${{0##*/}}" "$@"'
_PIP = f"""rm -rf new; python3 -m pip install --quiet --no-input --target=new -- "$1"
chmod -R a+rX new; mv new "$tag"
printf '%s\\n' {shlex.quote(_PYTHON_LAUNCHER)} >launcher"""


def volume_of(package: Package) -> str:
    return f"codebench-agent-{package.command}-{digest([package.installer, package.name, package.version])[:12]}"


def install_command(package: Package) -> list[str]:
    """It does nothing if the volume has the program already."""
    if package.installer == "npm":
        tag, steps, wanted = "npm", _NPM, f"{package.name}@{package.version or 'latest'}"
    else:
        tag, steps = f"$(python3 -c {shlex.quote(_PYTHON_TAG)})", _PIP
        wanted = f"{package.name}=={package.version}" if package.version else package.name
    script = f"""set -e; cd {FOLDER}; tag={tag}; [ -e "$tag.done" ] && exit; rm -rf "./$tag"
{steps}
mkdir -p bin; chmod 755 . bin launcher; mv launcher "bin/$0"; touch "$tag.done"
"""
    return ["sh", "-c", script, package.command, wanted]
