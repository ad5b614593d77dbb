"""A third party's verifier, agent and task format, written against the public names of 0.1.0."""

from pytest_codebench import AgentResult, Evidence, Result, Task, TrialError, Usage


class Grown:
    """`grown: PATH` wants the file to have gained lines."""

    requires = ("sh",)

    def __init__(self, path):
        if not isinstance(path, str):
            raise ValueError("'grown' takes a path")
        self.path = path

    def verify(self, context):
        before, after = (tree[self.path].read().count(b"\n") for tree in (context.original, context.files))
        counted = context.workspace.run(["wc", "-l", self.path], seconds=context.seconds)
        seen = {
            "files": after > before,
            "workspace": counted.code == 0 and int(counted.stdout.split()[0]) > before,
            "open": context.open(context.original).read(self.path).count("\n") == before,
            "checks": all("hidden.txt" in tree for tree in (context.checks, context.files, context.original)),
            "output": context.output == context.work.output == f"{context.task.id}\n",
        }
        results = ((name, Result(outcome="passed" if true else "failed")) for name, true in seen.items())
        return Evidence.of(results, log=f"{before} then {after} lines")


class Scribe:
    def __init__(self, settings):
        self.name, self.calls = settings.name, 0

    def run(self, context):
        if context.prompt == "outage":
            self.calls += 1
            raise TrialError("provider", f"down at call {self.calls}", temporary=True)
        assert context.clock.remaining > 0 and not context.cancel.is_set()
        context.workspace.write("note.txt", f"{self.name} {context.mode} {context.limits.turns}: {context.prompt}")
        usage = Usage(input=1, cache_read=2, cache_write=3, output=4, cost=0.5)
        context.transcript.reply("Written.", [], usage)
        return AgentResult("Written.", "done")


def load_words(path):
    if path.suffix != ".words":
        return None
    words = path.read_text().split()
    return [Task(id=word, prompt=word, verify=f"file_contains:note.txt:scribe agent 30: {word}") for word in words]


def pytest_codebench_agents():
    return {"scribe": Scribe}


def pytest_codebench_verifiers():
    return {"grown": Grown}


def pytest_codebench_task_formats():
    return {"words": load_words}
