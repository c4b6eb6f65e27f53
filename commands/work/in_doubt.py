"""The part of a project that has to be checked again, because it has changed since it was last found sound."""

from xledger.ledger.named_tuple import NamedTuple


class InDoubt(NamedTuple):
    position: int
    """The rows of the log after this one."""
    streams: list[str]
    event_files: list[str]
    """By name."""
