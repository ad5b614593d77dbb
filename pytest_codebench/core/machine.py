"""What the machine may lack, and how the user mends that."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

from .errors import TrialError

_OWN_DESCRIPTORS, _DESCRIPTORS_FOR_A_TRIAL = 96, 20


def home() -> Path:
    """A user in a container may have none. Then there is nothing in it to hide or to find."""
    path = Path(os.path.expanduser("~"))
    return path if path.is_absolute() else Path("/nonexistent")


def room_for_trials(wanted: int) -> int:
    """Raise the limit on open files as far as that many trials at once need, and say how many fit."""
    if sys.platform == "win32":
        return wanted
    import resource

    needed = _OWN_DESCRIPTORS + wanted * _DESCRIPTORS_FOR_A_TRIAL
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted
    raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return max(1, (soft - _OWN_DESCRIPTORS) // _DESCRIPTORS_FOR_A_TRIAL)


def machine_fault(error: BaseException | None) -> TrialError | None:
    """The error for a trial, if this one or its cause is the machine's doing."""
    while error:
        if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
            return TrialError("runner", f"{error.strerror}: raise `ulimit -n`, or lower --concurrency")
        if isinstance(error, UnicodeEncodeError) and (encoding := sys.getfilesystemencoding()) != "utf-8":
            return TrialError("runner", f"this locale has only {encoding} for names and commands: set PYTHONUTF8=1")
        error = error.__context__
    return None
