"""Wording that the commands and the exports share."""


def counted(count: int, noun: str) -> str:
    """For example "1 episode" or "3,000 episodes"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
