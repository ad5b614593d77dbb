"""Any program as an agent."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

from ..core.config import AgentSettings
from ..core.errors import TrialError, UsageError
from ..sandbox.visibility import program_paths
from .base import AgentContext, AgentResult, Traits

_PLACEHOLDER = re.compile(r"\{(prompt|prompt_file|workspace)\}")
_INTERPRETER = re.compile(r"(python|pypy|node|ruby|perl|bash|sh|zsh|deno|bun|php)[\d.]*(\.exe)?")


class CommandAgent:
    def __init__(self, settings: AgentSettings) -> None:
        self.settings = settings
        command = settings.argument or settings.command or ()
        try:
            self.argv = shlex.split(command) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise UsageError(f"cannot split the command of agent '{settings.name}': {error}") from None
        if not self.argv:
            raise UsageError(f"agent '{settings.name}' has no command; write --agent='command:PROGRAM ARGUMENTS'")
        self.traits = Traits(read_paths=tuple(self._own_files()))

    def _own_files(self) -> list[Path]:
        """The program, and the script if it is an interpreter. All else of the user's takes `read_paths`."""
        folder, paths = self.settings.directory, []
        script = next((at for at, word in enumerate(self.argv) if at and not word.startswith("-")), 0)
        for at in {0, script if _INTERPRETER.fullmatch(Path(self.argv[0]).name) else 0}:
            word = self.argv[at]
            if (at or "/" in word) and len(word) < 250 and (folder / word).is_file():
                self.argv[at] = str(folder / word)
                paths += [folder / word] if at else program_paths(folder / word, [folder, Path.home()])[:1]
            elif not at and (found := shutil.which(word)):
                paths += program_paths(Path(found), [folder, Path.home()])
        return paths

    def run(self, context: AgentContext) -> AgentResult:
        workspace = context.workspace
        used = {name for word in self.argv for name in _PLACEHOLDER.findall(word)}
        values = {"prompt": context.prompt, "workspace": workspace.session.root}
        if "prompt_file" in used:
            values["prompt_file"] = f"{workspace.session.temp}/prompt.md"
            workspace.run(["sh", "-c", 'cat > "$0"', values["prompt_file"]], stdin=context.prompt)
        done = workspace.run(
            [_PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in self.argv],
            seconds=context.clock.remaining,
            stdin="" if used & {"prompt", "prompt_file"} else context.prompt,
            env=self.settings.env,
            on_output=partial(context.transcript.sink.log, "agent.log"),
        )
        if done.code in (126, 127) and done.stderr.startswith(f"{self.argv[0]}: "):
            raise TrialError("runner", f"cannot start the agent: {done.stderr.strip()}")
        return AgentResult(done.stdout, "timeout" if done.timed_out else "error" if done.code else "done")
