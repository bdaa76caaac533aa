"""Long work that never blocks its caller.

A task is a generator. Each `next` returns at once with the latest step, `close` cancels it, and its return value
is the result. Blender advances one from a timer; a script calls `finish`.
"""

import time
from collections.abc import Callable, Generator
from typing import NamedTuple, TypeVar

POLL_S = 0.1
T = TypeVar("T")


class Step(NamedTuple):
    stage: str
    fraction: float
    """Of the whole task."""


Report = Callable[[str, float], None]
"""Takes a stage's label, and the fraction of the job that is done."""
Task = Generator[Step, None, T]


def finish(task: Task[T], on_stage: Callable[[str], None] = print) -> T:
    """Run a task to its end, and return its result."""
    stage = None
    try:
        while True:
            if (step := next(task)).stage != stage:
                on_stage(stage := step.stage)
            time.sleep(POLL_S)
    except StopIteration as end:
        return end.value
    finally:
        task.close()
