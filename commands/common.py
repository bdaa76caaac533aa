"""What the subcommands share: options, exit statuses, and how they end."""

import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional, arg

from ..core.errors import HoofprintError

FAILED, MISUSED, INTERRUPTED = 1, 2, 130

Folder = Annotated[Path, arg(aliases=["-o"], metavar="DIR")]
Frames = Annotated[str | None, arg(metavar="A:B", help_behavior_hint="(default: all)")]
Masks = Annotated[str | None, arg(metavar="PATH", help_behavior_hint="(default: Hoofprint's own)")]
MasksStart = Annotated[int | None, arg(metavar="NUMBER", help_behavior_hint="(default: their lowest)")]
Landmarks = Annotated[str | None, arg(metavar="CSV", help_behavior_hint="(default: Hoofprint's own)")]
SceneFile = Annotated[Positional[Path], arg(metavar="SCENE.blend")]
AppearanceFrames = Annotated[str | None, arg(metavar="A:B[:STEP]", help_behavior_hint="(default: all)")]
Device = Annotated[str | None, arg(metavar="D", help_behavior_hint="(default: cuda, if there is one)")]
PictureFrames = Annotated[
    str | None, arg(metavar="A:B[:STEP]", help_behavior_hint="(default: all; for a picture, the current one)")
]
MovedFootage = Annotated[Path | None, arg(metavar="PATH", help_behavior_hint="(default: where it was)")]
CameraMove = Annotated[str, arg(metavar="RIGHT,UP,FORWARD")]
HorseName = Annotated[str | None, arg(metavar="NAME", help_behavior_hint="(default: the only one)")]


def attempt(subject: Path, write: Callable[[], Iterable[Path]]) -> int:
    """Print the paths that were written, or one message. Returns the exit status."""
    failures: list[Exception] = []
    with reporting(subject, failures):
        print(*write(), sep="\n")
    return FAILED if failures else 0


@contextmanager
def reporting(subject: Path, failures: list[Exception]) -> Iterator[None]:
    """A failure inside is printed as one message, and added to the list."""
    try:
        yield
    except Exception as error:
        print(f"Error: {explain(error, subject)}", file=sys.stderr)
        failures.append(error)


def explain(error: Exception, subject: Path) -> str:
    if os.environ.get("HOOFPRINT_TRACEBACK"):
        traceback.print_exception(error)
    if isinstance(error, HoofprintError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"{subject} needs more memory than is free. Take it in parts with --frames."
    return (
        f"{subject} failed on {type(error).__name__}: {error}. "
        "Run again with HOOFPRINT_TRACEBACK=1 set, and report what that prints."
    )
