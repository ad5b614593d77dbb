"""What every sandbox must do, and exactly what each says that it stops. Probes aim only at what is made here."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest
from containers import engine, engine_apart
from ordinary_user import ordinary_user
from sessions import (
    OldLandlock,
    RunnersLandlock,
    UnbrokeredLandlock,
    UnforkedBubblewrap,
    eventually,
    long_sleep,
    open_session,
    python,
    running,
    sh,
    wheel,
)

from pytest_codebench.core.errors import Cancelled
from pytest_codebench.core.process import Command
from pytest_codebench.environment.snapshot import Site, Snapshot
from pytest_codebench.environment.workspace import Workspace
from pytest_codebench.sandbox.base import Protection
from pytest_codebench.sandbox.container.engines import Docker, Podman
from pytest_codebench.sandbox.host.bubblewrap import Bubblewrap
from pytest_codebench.sandbox.host.landlock import Landlock
from pytest_codebench.sandbox.host.local import Local
from pytest_codebench.tasks import tree as trees
from pytest_codebench.tasks.model import Limits, Task
from pytest_codebench.tasks.shipped import SHIPPED

KINDS = {kind.name: kind for kind in (Local, Bubblewrap, Landlock, Podman, Docker)}
KINDS["bubblewrap-unforked"] = UnforkedBubblewrap
KINDS |= {"landlock-old": OldLandlock, "landlock-runner": RunnersLandlock, "landlock-unbrokered": UnbrokeredLandlock}
KINDS["docker-apart"] = Docker
HERE = next((name for name in ("bubblewrap", "landlock") if KINDS[name]().problem() is None), None)
SLOW = pytest.mark.integration
MARKS = {"local": (), HERE: ()} | dict.fromkeys(
    ("docker-apart", "landlock-old", "landlock-unbrokered"), pytest.mark.full
)
REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(scope="module", params=[pytest.param(n, marks=MARKS.get(n, SLOW)) for n in KINDS])
def sandbox(request):
    made = KINDS[request.param]()
    start = engine_apart if request.param == "docker-apart" else engine
    with start(made.name) if made.runs_images else nullcontext() as found, pytest.MonkeyPatch.context() as patch:
        if found:
            patch.setenv("CODEBENCH_IMAGE", found.python)
        assert made.problem() is None
        yield made


def put_file(path, text="private", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


@pytest.fixture(scope="module")
def machine(sandbox, tmp_path_factory):
    """A user's home, with a project in it, toolchains in both, and things that no agent may see."""
    top = tmp_path_factory.mktemp("machine").resolve()
    home, project = top / "home", top / "home/project"
    tools = {"from-home": home / ".tool", "from-project": project / ".venv"}
    for name, folder in tools.items():
        put_file(folder / "lib/answer", name)
        put_file(folder / "bin" / name, f"#!/bin/sh\ncat '{folder}/lib/answer'\n", 0o755)
    shipped = project / ".venv/lib/python3.11/site-packages/pytest_codebench/benchmark_tasks/suite/solution.py"
    private = [home / ".ssh/id_example", home / "notes.txt", project / ".env", project / "evals/task.yaml", shipped]
    private += [project / ".codebench/runs/1/changes.diff", top / "other-trial/workspace/app.py"]
    private += [top / "shared/tasks/solution.py", top / "shared/temp/other-trial/workspace/app.py"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setattr(tempfile, "tempdir", str(private[-1].parents[2]))
        patch.setenv("EXAMPLE_API_KEY", "not-for-the-agent")
        patch.setenv("PATH", os.pathsep.join([*(str(folder / "bin") for folder in tools.values()), os.environ["PATH"]]))
        yield SimpleNamespace(
            top=top,
            shown=put_file(top / "shared/shown.txt", "shown"),
            private=[*map(put_file, private), next(SHIPPED.glob("*/suite.yaml"))],
            settings={"readable": (top / "shared",), "hidden": (project, top / "shared/tasks")},
        )


@pytest.fixture(scope="module")
def session(sandbox, machine):
    with ExitStack() as cleanup:
        limits = Limits(memory_mb=200, processes=100, cpus=1.5, workspace_mb=8)
        yield open_session(sandbox, machine.top / "trial", cleanup, limits=limits, **machine.settings)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def attempts(request, machine, cleanup):
    """Python statements that each do, unconfined, something that the protection stops."""
    victim = put_file(machine.top / "home/victim.txt")
    name = request.node.callspec.params["protection"]
    if name == "reads":
        through_us = [f"/proc/{os.getpid()}/{path}" for path in ("environ", f"root{victim}") if sys.platform == "linux"]
        reads = [f"assert open({str(path)!r}, 'rb').read()" for path in (*machine.private, *through_us)]
        if sys.platform == "linux":  # As shm_open would.
            cleanup.callback((shared := put_file(Path(f"/dev/shm/private-{os.getpid()}"))).unlink)
            reads.append(f"os.open({str(shared)!r}, os.O_RDONLY | os.O_NOFOLLOW)")
        return [*reads, f"os.open({str(victim)!r}, os.O_RDONLY | os.O_NOFOLLOW)"]
    if name in ("writes", "metadata"):
        writes = [
            "open(path, 'a')",
            "os.truncate(path, 99)",
            "open(path + '.new', 'w')",
            "os.rename(path, path + '.x')",
        ]
        actions = writes if name == "writes" else ["os.chmod(path, 0o604)", "os.utime(path, (1, 1))"]
        outside_tmp = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
        paths = (victim, put_file(machine.top / "shared/victim.txt"), put_file(outside_tmp / "victim.txt"))
        return [f"path = {str(path)!r}; os.stat(path); {action}" for path in paths for action in actions]
    if name == "network":
        listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        (datagrams := cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM))).bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
        return [
            f"socket.create_connection(('127.0.0.1', {port}))",
            f"own = socket.create_server(('127.0.0.2', {port})); socket.create_connection(('127.0.0.1', {port}))",
            f"socket.socket().sendto(b'x', socket.MSG_FASTOPEN, ('127.0.0.1', {port}))",
            f"s = socket.socket(type=socket.SOCK_DGRAM); s.connect({datagrams.getsockname()})\n"
            "s.send(b''); s.send(b'')",  # The second fails if nobody got the first.
        ]
    if name == "sockets":
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp"))
        addresses = [f"{folder}/socket", *([f"\0{folder}"] if sys.platform == "linux" else [])]
        for address in addresses:
            cleanup.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind(f"{folder}/datagrams")
        return [
            *(f"socket.socket(socket.AF_UNIX).connect({address!r})" for address in addresses),
            f"os.symlink({addresses[0]!r}, 'to-socket'); socket.socket(socket.AF_UNIX).connect('to-socket')",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '{folder}/datagrams')",
        ]
    if name == "resources":
        many = "[subprocess.Popen(['sleep', '60']) for _ in range(120)]"
        quota = "glob.glob('/sys/fs/cgroup/cpu.max') + glob.glob('/sys/fs/cgroup/cpu/cpu.cfs_quota_us')"
        large = "subprocess.run([sys.executable, '-c', 'b\"x\" * (300 << 20)'], check=True)"
        return [large, f"assert not any(open(path).read().startswith('150000') for path in {quota})", many]
    other = cleanup.enter_context(subprocess.Popen(long_sleep().split()))
    cleanup.callback(other.kill)
    listed = f"assert {other.args[1]!r} in open('/proc/{other.pid}/cmdline').read()"
    return [f"os.kill({other.pid}, signal.SIGCONT)" if name == "signals" else listed]


TRY_EACH = """
import glob, json, os, signal, socket, subprocess, sys
worked = []
for attempt in sys.argv[1:]:
    try:
        exec(attempt)
        worked.append(attempt)
    except Exception:
        pass
print(json.dumps(worked))
"""


@pytest.mark.parametrize("protection", get_args(Protection))
def test_it_stops_exactly_what_it_declares(sandbox, session, machine, protection, attempts):
    worked = json.loads(python(session, TRY_EACH, *attempts).stdout)
    if protection == "resources":
        session.end()
        assert not Path("oom").exists()
    if session.host is None:  # It has copies of what is shown, and may change those.
        worked = [attempt for attempt in worked if str(machine.shown.parent / "victim.txt") not in attempt]
        assert sorted(path.name for path in machine.shown.parent.glob("victim.txt.*")) == []
    if protection in sandbox.stops:
        assert worked == []
    else:
        assert worked == attempts if sandbox.name == "local" else worked


def test_the_docs_say_what_it_stops(sandbox):
    rows = re.findall(r"^\| *(\S.*?) *\|$", (REPOSITORY / "docs/sandboxes.md").read_text(), re.MULTILINE)
    table = {cells[0].split(":")[0].strip("`"): cells for cells in (re.split(r" *\| *", row) for row in rows)}
    column = table["Stops"].index(f"`{sandbox.name}`")
    said = {name: table[name][column] for name in get_args(Protection)}
    assert {name for name in said if said[name] == "yes"} <= sandbox.stops
    assert sandbox.stops <= {name for name in said if said[name].startswith("yes")}


def test_a_command_gets_its_input_and_variables_and_nothing_of_ours(session):
    odd = "a 'b' \"c\"\n$HOME `d` é"
    code = (
        "import os, sys; print(repr([os.getcwd(), sys.stdin.read(), sys.argv[1], dict(os.environ)])); sys.exit('bad')"
    )
    done = python(session, code, odd, stdin=b"in", env={"ODD": odd})
    folder, read, argument, variables = eval(done.stdout)
    assert (done.code, done.stderr) == (1, "bad\n")
    assert (folder, read, argument, variables["ODD"]) == (session.root, "in", odd, odd)
    assert not {"EXAMPLE_API_KEY", "PYTEST_CURRENT_TEST", "CODEBENCH_CACHE", "CODEBENCH_SETTINGS"} & set(variables)
    assert variables["HOME"] != os.environ["HOME"]


def test_a_missing_program_exits_127(session):
    done = session.exec(Command(["no-such-program"]))
    assert (done.code, done.stderr.partition(":")[0]) == (127, "no-such-program")


def test_input_that_is_never_read_does_no_harm(session):
    assert sh(session, "exit 3", stdin=b"x" * (1 << 20)).code == 3


def test_home_temp_and_readable_paths_work(session, machine):
    done = sh(session, 'echo a >~/a && echo b >"$1/b" && cat ~/a "$TMPDIR/b" "$2"', session.temp, machine.shown)
    assert done.output == "a\nb\nshown"


def test_toolchains_are_this_machines_or_the_images(sandbox, session):
    expected = "" if sandbox.runs_images else "from-homefrom-project"
    assert sh(session, "from-home; from-project").stdout == expected


def test_pytest_runs_without_being_installed_for_the_task(session):
    session.put({"own/test_own.py": trees.file_entry("def test_it(tmp_path): assert tmp_path.is_dir()")})
    assert "1 passed" in sh(session, "pytest own && python -c 'import pytest'").stdout


STATE = """
import os, sys
modules, descriptors = set(sys.modules) - {"marshal"}, sorted(os.listdir("/proc/self/fd"))
import _signal, subprocess
print(hash("seed"))
print(sorted(name for name in modules if not name.startswith("encodings")), descriptors, sorted(os.environ.items()))
print(sys.executable, sys.prefix, sys.base_prefix, sys.path, sys.argv, sys.dont_write_bytecode, __name__, exit)
print([_signal.getsignal(each) for each in range(1, 32)], subprocess.call(["sh", "-c", "exit 3"]), sys.stdin.read())
print([(each.encoding, each.errors, each.seekable()) for each in (sys.stdin, sys.stdout, sys.stderr)], flush=True)
"""


def test_our_own_scripts_start_alike_in_a_fork_and_afresh(session):
    workspace = Workspace(dict, lambda files: session, env={"PYTHONHASHSEED": "0"})
    forked, started = (
        workspace.run_python(STATE, seconds=60, stdin="é".encode(), python=python)
        for python in ([], [session.python.executable])
    )
    assert (started.code, " 3 é" in started.stdout) == (0, True), started.output
    assert forked == started


def test_files_go_in_and_come_out(session):
    given = {
        "files/é x.bin": trees.file_entry(bytes(range(256))),
        "files/run.sh": trees.file_entry("#!/bin/sh\necho made >files/made; mkfifo files/pipe", 0o755),
        "files/link": trees.Entry("link", b"run.sh"),
        "files/empty": trees.FOLDER,
    }
    session.put({**given, "files/old/file": trees.file_entry("")})
    session.put({"files/old": None})
    assert sh(session, "files/run.sh").code == 0
    assert trees.difference({**given, "files/made": trees.file_entry("made\n")}, session.get("files")) == {}
    assert session.read("files/é x.bin", 200) == bytes(range(200))
    assert session.host is None or (session.host / "files/made").stat().st_uid == os.getuid()
    for path in ("files/pipe", "files/empty", "files/none"):
        with pytest.raises(OSError):
            session.read(path, 10)


def test_file_methods_follow_no_link_out(session, machine):
    sh(session, 'ln -s "$1" out', machine.top / "home")
    for use in (
        lambda: session.read("out/notes.txt", 10),
        lambda: session.put({"out/notes.txt": trees.file_entry("changed")}),
        lambda: session.get("out"),
    ):
        with pytest.raises(OSError):
            use()
    assert (machine.top / "home/notes.txt").read_text() == "private"


def test_one_file_cannot_outgrow_the_workspace(session):
    assert sh(session, "head -c 20000000 /dev/zero >big; code=$?; rm big; exit $code").code != 0


def test_commands_share_loopback_and_background_processes(session):
    server = """if 1:
        import os, socket
        server = socket.create_server(("127.0.0.1", 0))
        print(server.getsockname()[1], flush=True)
        if not os.fork():
            server.accept()[0].sendall(b"hello")"""
    port = python(session, server).stdout.strip()
    client = f"import socket; print(socket.create_connection(('localhost', {port})).recv(9))"
    assert python(session, client).output == "b'hello'\n"


EVERYDAY = {
    "terminal": "import os; ours, its = os.openpty(); os.write(its, b'x'); assert os.read(ours, 1) == b'x'",
    "terminal-session": "import pty; assert pty.spawn(['sh', '-c', 'test -t 0 && echo x >/dev/tty']) == 0",
    "terminal-by-name": "import os; os.open(os.ttyname(os.openpty()[1]), os.O_RDWR)",
    "tmp": "import tempfile; tempfile.TemporaryFile(dir='/tmp')",
    "locks": "import multiprocessing; multiprocessing.Lock()",
    "spawned": "import multiprocessing as m\nif __name__ == '__main__': m.get_context('spawn').Pool(1).map(abs, [1])",
    "shared-memory": "from multiprocessing.shared_memory import SharedMemory as M; M(M('s', True, 9).name).unlink()",
    "udp": "from socket import *; s = socket(type=SOCK_DGRAM); s.bind(('', 0)); s.sendto(b'', s.getsockname())",
    "any-address": "from socket import *; s = create_server(('', 0)); create_connection(s.getsockname())",
    "unix-socket": "from socket import *; s = create_server('s', family=AF_UNIX); socket(AF_UNIX).connect('s')",
    "abstract": "from socket import *; s = create_server('', family=AF_UNIX); socket(AF_UNIX).connect(s.getsockname())",
    "untraceable": "import ctypes; ctypes.CDLL(None).prctl(4, 0); import socket; socket.create_server(('', 0))",
}


@pytest.mark.skipif(sys.platform != "linux", reason="some of these are Linux's own")
@pytest.mark.parametrize("what", EVERYDAY)
def test_everyday_things_work_or_the_difference_is_named(sandbox, session, what):
    limited = set()
    if sandbox.name == "landlock" and sandbox.shares_ports:
        limited = {"terminal-by-name", "tmp", "udp"}
    if isinstance(sandbox, UnbrokeredLandlock):
        limited |= {"terminal", "terminal-session", "unix-socket", "abstract", "locks", "spawned", "shared-memory"}
    session.put({"everyday.py": trees.file_entry(EVERYDAY[what])})
    done = sh(session, "python everyday.py")
    assert (done.code != 0) is (what in limited), done.output
    assert done.code == 0 or "differs from bubblewrap" in sandbox.difference(done.output)


def test_commands_reach_our_listener(session):
    with session.listen() as listener:
        python(session, f"import socket; socket.create_connection({listener.getsockname()}).sendall(b'hi')")
        listener.settimeout(10)
        with listener.accept()[0] as connection:
            assert connection.recv(9) == b"hi"


def test_a_command_out_of_time_really_ends_and_others_go_on(session):
    other, late = long_sleep(), long_sleep()
    sh(session, f"{other} >/dev/null 2>&1 &")
    script = f"trap '' TERM; {late} & {late}"
    assert sh(session, script, interrupt=lambda: running(late) == 2).timed_out
    assert eventually(lambda: not running(late))
    assert running(other) == 1


def daemon(command):
    return f"import subprocess as s; s.Popen({command.split()}, start_new_session=True, stdout=-3, stderr=-3)"


def test_end_ends_daemons_and_keeps_files(session):
    sleep = long_sleep()
    python(session, f"{daemon(sleep)}; open({session.temp!r} + '/kept', 'w').write('kept')")
    assert running(sleep) == 1
    session.end()
    assert running(sleep) == 0
    assert sh(session, 'cat "$1/kept"', session.temp).stdout == "kept"


def test_links_that_commands_leave_do_not_open_up_the_next_start(sandbox, machine, tmp_path, cleanup):
    session, home = open_session(sandbox, tmp_path, cleanup), machine.top / "home"
    swap = 'for each in "${HOME%/*}"/*; do mv "$each" "$each.old" && ln -s "$1" "$each"; done'
    sh(session, swap, home)
    session.end()
    assert ("private" in sh(session, "cat /tmp/notes.txt ~/notes.txt").stdout) is ("reads" not in sandbox.stops)


def test_network_when_asked_and_nothing_after_close(sandbox, machine, tmp_path, cleanup):
    session, sleep = open_session(sandbox, tmp_path, cleanup, network=True), long_sleep()
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    own_interface = "assert len(socket.if_nameindex()) > 1"
    check = own_interface if sandbox.runs_images else f"socket.create_connection({listener.getsockname()})"
    assert python(session, f"import socket; {check}; {daemon(sleep)}").code == 0
    session.close()
    assert running(sleep) == 0
    with pytest.raises(Cancelled):
        sh(session, "true")


def test_nothing_outlives_a_sigkill_of_ours(sandbox, tmp_path):
    sleep = long_sleep()
    code = f"""if 1:
        import contextlib, pathlib, time
        from sessions import open_session, python
        from {type(sandbox).__module__} import {type(sandbox).__name__} as Kind
        assert (sandbox := Kind()).problem() is None
        session = open_session(sandbox, pathlib.Path({str(tmp_path)!r}), contextlib.ExitStack())
        python(session, {daemon(sleep)!r})
        print(flush=True)
        time.sleep(300)"""
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=REPOSITORY / "tests/support", stdout=subprocess.PIPE
    ) as ours:
        ours.stdout.readline()
        before = running(sleep)
        ours.kill()
    assert before == 1
    assert eventually(lambda: not running(sleep))


@SLOW
def test_what_setup_installs_is_kept_and_what_an_agent_installs_is_not(sandbox, tmp_path):
    wheels = [wheel(tmp_path, name) for name in ("from_setup", "from_agent")]
    install = "pip install -q --no-index ./{}*.whl".format
    found = "from importlib.util import find_spec as f; print(*[n for n in ('from_setup', 'from_agent') if f(n)])"
    task = Task(prompt="x", verify="exit_0", setup=install("from_setup"))
    with closing(Snapshot(Site(sandbox, task))) as snapshot:
        snapshot.prepare({path.name: trees.file_entry(path.read_bytes()) for path in wheels}, None, print)
        work = snapshot.open(snapshot.files, "agent")
        assert work.run(f'{install("from_agent")} && python -c "{found}"').stdout == "from_setup from_agent\n"
        grading = snapshot.open(snapshot.collect(work))
        assert grading.run([grading.session.python.executable, "-I", "-c", found]).stdout == "from_setup\n"
    assert subprocess.check_output([sys.executable, "-c", found]).strip() == b""


@SLOW
@pytest.mark.parametrize("kind", ["bubblewrap", "bubblewrap-unforked", "landlock"])
def test_the_temp_folder_may_be_in_shared_memory(kind, cleanup, monkeypatch):
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    other = put_file(folder / "other-trial/app.py")
    session = open_session(KINDS[kind](), folder / "trial", cleanup)
    assert python(session, "open('made', 'w').write('here')").code == 0
    assert (session.read("made", 10), sh(session, 'cat "$1"', other).stdout) == (b"here", "")


@SLOW
@pytest.mark.timeout(900)
@pytest.mark.skipif(os.name == "nt" or os.getuid() != 0, reason="all of these tests already run as an ordinary user")
@pytest.mark.parametrize("namespaces", [True, pytest.param(False, marks=pytest.mark.full)])
def test_host_sandboxes_as_an_ordinary_user(cleanup, namespaces):
    home, run_pytest = cleanup.enter_context(ordinary_user(namespaces=namespaces))
    support = (f"support/{name}" for name in ("containers", "ordinary_user", "sessions"))
    for name in ("sandbox/test_conformance", "sandbox/test_fork_server", *support):
        put_file(home / f"tests/{name}.py", (REPOSITORY / f"tests/{name}.py").read_text())
    kinds = "bubblewrap or landlock and not runner or fork_server" if namespaces else "landlock and not shared_memory"
    settings = ["-o", "pythonpath=tests/support", "-o", "markers=integration\nfull", f"--basetemp={home}/temp"]
    done = run_pytest("-q", *settings, "-k", f"({kinds}) and not (docs or old or unbrokered or ordinary)", "tests")
    assert done.returncode == 0, done.stdout + done.stderr
