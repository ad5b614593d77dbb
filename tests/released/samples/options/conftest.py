import threading

import pytest

together = threading.Barrier(2)


@pytest.fixture
def codebench_agent():
    def act(context):
        """Passes only in round 2, and only if two trials run at once."""
        if context.round == 1:
            together.wait(30)
        else:
            context.workspace.write("done", "")
        return ""

    return act
