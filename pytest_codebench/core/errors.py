"""Every error that we raise on purpose. Their messages are for users, who never see the traceback."""

import difflib
from collections.abc import Iterable
from os import PathLike


class CodebenchError(Exception):
    """Base of all our errors."""


class UsageError(CodebenchError):
    """An option, file or name that the user gave is wrong."""


class FileError(UsageError):
    """A file that the user wrote is wrong, at a known place."""

    def __init__(self, path: str | PathLike[str], line: int | None, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")


class TrialError(CodebenchError):
    """A trial was lost to something that the agent's work could not have caused.

    `reason` is the record's: provider, budget, setup, runner or crash. A `temporary` fault is worth another try.
    """

    def __init__(self, reason: str, message: str, *, temporary: bool = False) -> None:
        super().__init__(message)
        self.reason = reason
        self.temporary = temporary


class WorkspaceError(CodebenchError):
    """A file operation was refused: the path leaves the workspace, is missing, or is no regular file."""


class Violation(CodebenchError):
    """The work fails, for this reason, without being graded."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class WorkspaceTooLarge(Violation):
    def __init__(self, message: str) -> None:
        super().__init__("workspace-too-large", message)


class Cancelled(CodebenchError):
    """The run is stopping. The trial leaves no record."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or nothing."""
    nearest = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""


def unknown(what: str, word: str, known: Iterable[str]) -> UsageError:
    """The error for a name that does not exist, listing those that do."""
    names = sorted(known)
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return UsageError(f"unknown {what} '{word}'.{suggestion(word, names)} Available: {listed or 'none'}")
