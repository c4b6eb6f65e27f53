from datetime import time

CUTOFF = time(21, 0)


def days_until_pickup(ordered: time) -> int:
    return 1 if ordered <= CUTOFF else 2
