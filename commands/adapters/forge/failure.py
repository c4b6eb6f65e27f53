"""How a request to the forge fails. Each failure raises with its cause, so that nobody takes one for an answer."""

from xledger.ledger.errors import Refusal


class ForgeFailed(Refusal):
    def __init__(self, message: str, fix: str = "Run the command again.", status: int | None = None) -> None:
        super().__init__("github-failed", message, fix, status=status)

    @property
    def status(self) -> int | None:
        """That of the reply, if there was one."""
        status: int | None = self.details["status"]
        return status

    @property
    def is_not_found(self) -> bool:
        """Whether the forge said that the thing does not exist, or was deleted."""
        return self.status in (404, 410)


class Unavailable(ForgeFailed):
    """The forge is down, slow or at its rate limit, so a later try may work. A write may have taken effect."""

    seconds: float = 0
    """How long it has asked to be left alone."""
