"""Any program that speaks the Agent Client Protocol, as an agent."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.config import AgentSettings
from ..core.errors import TrialError
from ..providers.endpoint import Endpoint, resolve
from .base import EVERYTHING, AgentContext, AgentResult
from .command import CommandAgent
from .launch import Launch
from .program_output import Complaints
from .prompts import worded
from .skills import index


class AcpAgent(CommandAgent):
    def __init__(self, settings: AgentSettings) -> None:
        super().__init__(settings)
        self.traits = replace(self.traits, takes=EVERYTHING)

    def endpoint(self) -> Endpoint:
        return resolve(self.settings)

    def run(self, context: AgentContext) -> AgentResult:
        argv, arm = self.line.argv(context.workspace), context.arm
        with self.launch(context) as launch:
            launch.give()
            instructions = f"{arm.told(context.workspace)}\n\n{index(arm.skills, launch.values['skills_dir'])}"
            result = converse(launch, argv, Complaints(), instructions.strip())
        return concluded(launch, result)


def converse(launch: Launch, argv: Sequence[str], complaints: Complaints, instructions: str = "") -> AgentResult:
    from .acp_session import AcpSession  # The SDK is slow to import.

    context = launch.context
    with AcpSession(launch, argv, complaints) as session:
        session.start(instructions)
        result = session.say(worded(context.prompt, context.mode))
        while result.stop == "done" and launch.can_go_on() and (message := context.follow_up(result.output)):
            result = session.say(worded(message, context.mode))
    if not launch.gateway and (stop := complaints.stop(launch.name)):
        return replace(result, stop=stop)
    return result


def concluded(launch: Launch, result: AgentResult) -> AgentResult:
    if launch.gateway and not launch.gateway.requests and result.stop != "timeout" and launch.context.round == 1:
        said = " ".join([*result.notes, result.output[:1000]]).strip() or "(no output)"
        raise TrialError(
            "runner",
            f"agent '{launch.name}' ended without asking the model through the gateway: {said}. "
            "Point it at {base_url} with {api_key}, in its command or its `env`, and check the option `wire`.",
        )
    return launch.settled(result)
