"""Checks the syntax of the files named on stdin. Prints a line for each: its path, and its fault, "" or null."""

import contextlib
import json
import os
import re
import subprocess
import sys
import warnings

NODE = ["node", "--check"]
GCC = ["-fsyntax-only", "-w", "-fno-diagnostics-show-caret", "-I.", "-Iinclude", "-Isrc"]
MODULE, SCRIPT = [*NODE, "--input-type=module"], [*NODE, "--input-type=commonjs"]
C, CPP = ["cc", *GCC, "-xc"], ["c++", *GCC, "-std=gnu++2a", "-xc++"]
# Where the suffix does not say which language it is, either will do.
COMMANDS = {".js": [SCRIPT, MODULE], ".mjs": [MODULE], ".cjs": [SCRIPT], ".c": [C], ".h": [C, CPP]}


def refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


def parsed(path: str) -> str:
    try:
        with open(path, "rb") as file:
            if path.endswith(".json"):
                json.loads(file.read(), parse_constant=refuse, parse_int=str)
            else:
                compile(file.read(), path, "exec", dont_inherit=True)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


def compiled(path: str) -> "str | None":
    """None if it cannot be told here: the program is missing, or a header that the real build would find."""
    faults = []
    for command in COMMANDS.get(os.path.splitext(path)[1], [CPP]):
        try:
            with open(path, "rb") as file:
                argv = command if command[0] == "node" else [*command, f"./{path}"]
                done = subprocess.run(argv, stdin=file, capture_output=True, check=False)
        except FileNotFoundError:
            return None
        if done.returncode == 0:
            return ""
        lines = re.findall(r"^\[stdin\]:\d+|^.{0,500}(?:Error|error):.*", done.stderr.decode(errors="replace"), re.M)
        if lines and re.search(r"fatal error: .*(No such file|file not found)", lines[0]):
            return None
        if command[0] == "node" and re.search(r"Unexpected token '?<", "".join(lines)):  # Node does not know JSX.
            return None
        faults.append("\n".join(lines[:5]).replace("[stdin]", path) or f"{command[0]} exited with {done.returncode}")
    return faults[-1]


def main() -> None:
    warnings.simplefilter("ignore")
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    for path in json.load(sys.stdin):
        fault = parsed(path) if path.endswith((".py", ".json")) else compiled(path)
        print(json.dumps([path, fault and fault[:1000]]), flush=True)


if __name__ == "__main__":
    main()
