"""A pytest plugin that takes away what macOS lacks, in pytest and in the supervisors that it starts."""

import importlib
import pkgutil
import shutil
import sysconfig
import urllib.request  # noqa: F401

import psutil  # noqa: F401

TAKE_AWAY = """
import _socket, os, select, socket, sys
for module, names in (
    (os, "O_PATH pidfd_open pipe2 sched_getaffinity listxattr removexattr memfd_create eventfd splice"),
    (select, "POLLRDHUP epoll"),
    (socket, "SO_PASSCRED SO_BINDTODEVICE AF_NETLINK MSG_FASTOPEN"),
    (_socket, "SO_PASSCRED SO_BINDTODEVICE AF_NETLINK MSG_FASTOPEN"),
):
    for name in names.split():
        delattr(module, name)

def without_proc(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith(("/proc", "/sys")):
        if "psutil" not in sys._getframe(1).f_code.co_filename:  # It has other means there.
            raise FileNotFoundError(2, "No such file or directory", arguments[0])

sys.addaudithook(without_proc)
sys.platform = "darwin"
"""

sysconfig.get_config_vars()  # This and the imports above would look for a Mac's own files.
exec(TAKE_AWAY, {})
importlib.reload(shutil)  # It chose its calls when it was imported.

for module in pkgutil.walk_packages(importlib.import_module("pytest_codebench").__path__, "pytest_codebench."):
    if module.name.startswith(
        tuple(f"pytest_codebench.{each}" for each in ("sandbox", "environment", "plugin", "core"))
    ):
        importlib.import_module(module.name)

supervised = importlib.import_module("pytest_codebench.sandbox.host.supervised")
supervised._START = f"import marshal, sys, os, site; exec({TAKE_AWAY!r}, {{}})\n{supervised._START}"
