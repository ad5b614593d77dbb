"""A conversation that a Python test holds with the agent."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context

from ..agents.base import AgentContext, AgentResult
from ..agents.followups import Partner
from ..core.errors import UsageError
from ..environment.workspace import Workspace


class Chat:
    """The agent's whole turn runs in a thread, which waits between messages for the test to say the next."""

    def __init__(self, act: Callable[[str, Partner], AgentResult], cancel: threading.Event) -> None:
        self._act, self._cancel = act, cancel
        self._messages: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._end: Future[AgentResult] | None = None
        self._live: Workspace | None = None
        self._closed = False

    @property
    def workspace(self) -> Workspace:
        """The one that the agent is working in. What the test changes there counts as the agent's work."""
        if self._live is None:
            raise UsageError("the agent has no workspace before its first reply, or once it has stopped")
        return self._live

    def say(self, message: str) -> AgentResult:
        """Wait for the agent's reply. Once it has stopped, as at a limit, nothing is sent and its end is returned."""
        if self._closed:
            raise UsageError("this conversation has ended; say() belongs inside its `with` block")
        if not message.strip():
            raise UsageError("a message to the agent cannot be empty")
        if self._end is None:
            self._end = Future()
            threading.Thread(target=copy_context().run, args=(self._converse, message, self._end), daemon=True).start()
        elif self._end.done():
            return self._end.result()
        else:
            self._messages.put(message)
        reply = self._replies.get()
        return self._end.result() if reply is None else AgentResult(reply)

    def __enter__(self) -> "Chat":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._closed = True
        if self._end is None:
            return
        if isinstance(error, KeyboardInterrupt):
            self._cancel.set()
        self._messages.put(None)
        if (failure := self._end.exception()) and error is None:
            raise failure

    def _converse(self, prompt: str, end: Future[AgentResult]) -> None:
        try:
            end.set_result(self._act(prompt, self._hear))
        except BaseException as error:
            end.set_exception(error)
        self._live = None
        self._replies.put(None)

    def _hear(self, context: AgentContext, reply: str) -> str | None:
        self._live = context.workspace
        self._replies.put(reply)
        return self._messages.get()
