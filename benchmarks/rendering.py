"""Time `hoofprint render`, frame by frame.

python -m hoofprint.benchmarks.rendering SCENE.blend [--frames A:B:STEP] [--views VIEW...] [--keep FOLDER]
"""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tyro

from ..commands.render import decode
from ..core.settings import parse_frames
from ..scene.render import Backdrop, Shot, View, render_file
from ..scene.roles import Role


def measure(scene: Path, view: View, part: Role, frames: slice, folder: Path) -> str:
    clocks = [(time.perf_counter(), time.process_time())]

    def note(stage: str, done: int, total: int) -> None:
        clocks.append((time.perf_counter(), time.process_time()))

    path, shot = folder / f"{view}-{part}-####.png", Shot(view, Backdrop.FULL)
    render_file(scene, path, shot, frames, part=part, overwrite=True, progress=note, decode=decode)
    (start_s, _), *each = np.diff(clocks, axis=0)
    wall_s, cpu_s = np.mean(each, axis=0)
    return f"{view:8} {part:7} {start_s:4.1f} s to start, then {wall_s:5.1f} s a frame ({cpu_s:.1f} CPU seconds)"


def main(
    scene: tyro.conf.Positional[Path],
    frames: str = "10:51:20",
    views: tuple[str, ...] = tuple(view.value for view in View),
    keep: Path | None = None,
) -> None:
    with TemporaryDirectory() as folder:
        for view in views:
            for part in (Role.SPLATS, Role.MESH):
                print(measure(scene, View(view), part, parse_frames(frames), keep or Path(folder)), flush=True)


if __name__ == "__main__":
    tyro.cli(main)
    os._exit(0)  # bpy can hang while Python shuts down
