"""How stages report their progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage's label, the steps done and the steps in all."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""
