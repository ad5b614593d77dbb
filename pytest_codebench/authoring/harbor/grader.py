"""python -m ...grader TASK_FILE WORKSPACE|--prepare LOGS

The container is the sandbox. An `error` writes no reward, so that Harbor counts it as an exception.
"""

import json
import sys
import threading
from contextlib import closing
from pathlib import Path

from ...bench import Bench, TaskSpec
from ...core.errors import CodebenchError
from ...environment.work import taken_work
from ...prepared import prepare
from ...tasks import tree as trees
from ...tasks.suite import load_suite
from ...verify.base import Work


def grade(file: Path, workspace: Path | None, logs: Path) -> None:
    bench = Bench(sandbox_name="local")
    suite = load_suite(file, bench.registry)
    spec = TaskSpec(bench, suite, suite.tasks[0])
    with closing(bench.slots), prepare(spec, spec.site(threading.Event())) as task:
        task.expect(check=True)
        if workspace is None:
            return
        changes = taken_work(task.start, trees.scan(workspace), str(workspace), ())[0]
        graded = task.grade(
            Work({path: entry for path, entry in changes.items() if not task.snapshot.installed.get(path)})
        )
    judgement = graded.judgement
    print(graded.facts.evidence.log, f"{judgement.verdict} {judgement.reason or ''}", judgement.detail, sep="\n")
    logs.mkdir(parents=True, exist_ok=True)
    rewards = {"reward": int(judgement.verdict == "pass"), "score": judgement.score or 0}
    (logs / "reward.json").write_text(json.dumps(rewards))


if __name__ == "__main__":
    task_file, folder, log_folder = sys.argv[1:]
    try:
        grade(Path(task_file), None if folder == "--prepare" else Path(folder), Path(log_folder))
    except CodebenchError as error:
        sys.exit(str(error))
