"""The host sandboxes on Debian's Linux 6.12, in an emulator: an older Landlock, and control groups of version 2."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from containers import python_files
from installed_tools import once
from ordinary_user import copy_installation

pytestmark = [pytest.mark.full, pytest.mark.timeout(3600)]

TESTS = Path(__file__).parents[1]
# The first root cannot be left by pivot_root, which bubblewrap needs.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir /new && mount -t tmpfs -o mode=755 none /new && cp -a /image/. /new && exec switch_root /new /bin/sh /run-tests
"""
RUN_TESTS = """
export PATH=/usr/bin HOME=/root NO_COLOR=1
mkdir -p /proc /sys /dev /root && mkdir -p -m 1777 /tmp /var/tmp
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev; mkdir /dev/pts /dev/shm
mount -t devpts none /dev/pts; mount -t tmpfs none /dev/shm; ip link set lo up
echo "127.0.0.1 localhost" >/etc/hosts; echo "user:x:1000:1000::/tmp:/bin/sh" >/etc/passwd
mount -t cgroup2 -o nsdelegate none /sys/fs/cgroup; echo "+memory +pids +cpu" >/sys/fs/cgroup/cgroup.subtree_control
cd /project

# As systemd delegates: a group that is the user's, and holds only its process.
mkdir /sys/fs/cgroup/scope && chown -R 1000 /sys/fs/cgroup/scope
sh -c 'echo $$ >/sys/fs/cgroup/scope/cgroup.procs; exec su user -c "exec python3 delegated.py"'

python3 -m pytest -q -p no:codebench -p no:cacheprovider --tb=short -o pythonpath=tests/support -W ignore \\
    tests/sandbox -k "(cgroups or landlock and (declares or everyday)) and not (Unforked or old or unbrokered)"
poweroff -f
"""
DELEGATED = """
import contextlib, pathlib, sys, tempfile
sys.path.append("tests/support")
from sessions import Bubblewrap, Landlock, open_session, python
from pytest_codebench.tasks.model import Limits

for sandbox in (Bubblewrap(), Landlock()):
    with contextlib.ExitStack() as cleanup:
        problem = sandbox.problem()
        session = open_session(sandbox, pathlib.Path(tempfile.mkdtemp()), cleanup, limits=Limits(memory_mb=50))
        done = python(session, "b'x' * (80 << 20)")
        print("delegated:", sandbox.name, problem, "resources" in sandbox.stops, done.code)
"""


def fetch_kernel(folder):
    folder.mkdir()
    needs = subprocess.check_output(["apt-cache", "depends", "linux-image-6.12-cloud-amd64"], text=True)
    subprocess.run(["apt-get", "download", re.search(r"Depends: (\S+)", needs)[1]], cwd=folder, check=True)
    subprocess.run(["dpkg-deb", "--extract", *folder.glob("*.deb"), folder], check=True)


def make_image(image, programs):
    for path in map(Path, python_files(*programs)):
        (target := image / path.relative_to("/")).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, target)
    shutil.copy(shutil.which("busybox"), image / "usr/bin")
    for tool in set(subprocess.check_output(["busybox", "--list"], text=True).split()) - {"busybox"}:
        (image / "usr/bin" / tool).symlink_to("busybox")
    (image / "bin").symlink_to("usr/bin")
    (image / "etc").mkdir()
    copy_installation(image / "usr/lib/python3/dist-packages")
    shutil.copytree(TESTS / "support", image / "project/tests/support")
    (image / "project/tests/sandbox").mkdir()
    for name in ("test_conformance.py", "test_cgroups.py"):
        shutil.copy(TESTS / "sandbox" / name, image / "project/tests/sandbox")
    (image / "project/delegated.py").write_text(DELEGATED)
    (image / "run-tests").write_text(RUN_TESTS)


def test_limits_and_the_broker_hold(tmp_path, need):
    (kernel,) = once("debian-kernel", fetch_kernel).glob("boot/vmlinuz-*")
    make_image((root := tmp_path / "root") / "image", [need("bwrap")])
    (root / "bin").mkdir()
    shutil.copy(need("busybox"), root / "bin")
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    subprocess.run("find . | busybox cpio -o -H newc >../initrd", shell=True, cwd=root, check=True)
    machine = [need("qemu-system-x86_64"), "-accel", "tcg", "-m", "2048", "-nic", "none", "-nographic", "-no-reboot"]
    boot = ["-kernel", kernel, "-initrd", tmp_path / "initrd", "-append", "console=ttyS0 loglevel=1 panic=-1"]
    with (tmp_path / "console").open("wb") as console:
        subprocess.run([*machine, *boot], stdin=subprocess.DEVNULL, stdout=console, check=True)
    said = (tmp_path / "console").read_text(errors="replace")
    assert re.findall(r"delegated: (.*)", said) == ["bubblewrap None True 137", "landlock None True 137"], said
    assert re.search(r"\d\d passed, \d+ deselected", said) and "failed" not in said, said
