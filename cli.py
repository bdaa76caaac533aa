"""The `hoofprint` command."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import tyro

from .commands.common import INTERRUPTED, MISUSED
from .commands.export import Export
from .commands.gait import Gait
from .commands.reconstruct import Demo, Reconstruct
from .commands.render import Render
from .commands.resolve import Resolve
from .commands.retarget import Retarget
from .commands.surroundings import Depth, Plate, Surroundings
from .core.errors import HoofprintError


def run(arguments: Sequence[str]) -> int:
    """Run a command line in this process, and return its exit status."""
    command = tyro.cli(
        Reconstruct | Resolve | Surroundings | Retarget | Export | Render | Plate | Depth | Gait | Demo,  # pyright: ignore[reportArgumentType]
        prog="hoofprint",
        description="Turn a video of a horse into a rigged, animated, textured horse in Blender.",
        args=arguments,
        config=(tyro.conf.FlagCreatePairsOff,),
    )
    try:
        return command.run()
    except HoofprintError as error:
        print(f"Error: {error}", file=sys.stderr)
        return MISUSED
    except KeyboardInterrupt:
        print("Stopped. The unfinished input left no files.", file=sys.stderr)
        return INTERRUPTED


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl+C
    status = run(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # bpy can hang while Python shuts down


if __name__ == "__main__":
    main()
