"""Runs a `python:` check, and says a secret word on a private pipe only if the check reaches its end."""

import marshal
import os
import sys


def main() -> None:
    word, code, variables = marshal.loads(sys.stdin.buffer.read())
    report = os.dup(1)
    os.dup2(2, 1)
    os.write(report, b"started\n")
    searched = (*os.environ["PYTHONPATH"].split(os.pathsep), ".", "src")
    sys.path[:0] = [os.path.abspath(folder) for folder in searched if os.path.isdir(folder)]
    module = sys.modules["__main__"] = type(sys)("__main__")
    vars(module).update(variables)
    try:
        exec(compile(code, "<check>", "exec"), vars(module))
        said = word
    except BaseException as error:
        import traceback

        traceback.print_exc()
        said = "".join(traceback.format_exception_only(error))[-2000:]
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream and not stream.closed:
            stream.flush()
    os.write(report, said.encode(errors="replace"))
    os._exit(0)  # Threads and exit handlers of the solution get no say.


if __name__ == "__main__":
    main()
