"""Runs each program in a fork, which is quicker than a new interpreter. Reads and writes one JSON value a line."""

import dataclasses  # noqa: F401  Imported once for all the programs, like typing.
import json
import os
import signal
import sys
import traceback
import types
import typing  # noqa: F401


def run(source, optimized):
    signal.alarm(30)
    sys.modules["__main__"] = module = types.ModuleType("__main__")
    try:
        exec(compile(source, "program", "exec", optimize=int(optimized)), vars(module))
    except BaseException:
        traceback.print_exc(file=sys.stdout)
        return 1
    finally:
        sys.stdout.flush()
    return 0


if __name__ == "__main__":
    for line in sys.stdin:
        reading, writing = os.pipe()
        if not (child := os.fork()):
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(writing, 1)
            os._exit(run(*json.loads(line)))
        os.close(writing)
        with open(reading, errors="replace") as pipe:
            output = pipe.read()
        print(json.dumps([os.waitpid(child, 0)[1], output]), flush=True)
