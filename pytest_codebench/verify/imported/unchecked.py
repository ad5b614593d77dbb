"""For imported tasks that come with no check at all."""

from ..base import Evidence, VerifyContext


class Unchecked:
    """It finds no evidence, so the verdict is `insufficient`."""

    def __init__(self, argument: None = None) -> None:
        pass

    def verify(self, context: VerifyContext) -> Evidence:
        return Evidence()
