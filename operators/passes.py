"""The clean plate and the depth pass of a horse's surroundings, through the scene's camera. The worker draws them.

Both are tasks that return their files, all of them or none. Paths and `frames` are as for `scene.render.render`.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np

from ..core.drafts import drafts_of
from ..core.errors import HoofprintError
from ..core.passes.frames import Frame, save_frame
from ..core.result_file import RESULT_SUFFIX, save_result
from ..core.settings import UNMOVED, Move
from ..scene.footage import footage_path
from ..scene.render.formats import outputs_for, step_of
from ..scene.roles import Role, find_part, horses_in, is_rendered
from ..scene.surroundings.filming import film, is_filming, metres_of
from ..scene.surroundings.looks import look_of
from ..scene.surroundings.parts import Kind, moving_parts
from ..scene.surroundings.reading import solve_behind, surroundings_of
from ..scene.timing import filmed_frames, shown_size
from ..worker.task import Task
from .api import ready_worker

PLATE_SUFFIXES = ".mp4", ".png", ".jpg", ".jpeg"


def clean_plate(
    scene: bpy.types.Scene,
    horse: bpy.types.Collection,
    path: Path,
    frames: slice | None = None,
    move: Move = UNMOVED,
    keep_others: bool = False,
    footage: Path | None = None,
    overwrite: bool = False,
) -> Task[list[Path]]:
    """The shot without horse, rider and shadow, and without whatever else moves unless `keep_others`.

    From where the footage was filmed, it has the footage's size, and its pixels wherever none of those shows.
    """
    if path.suffix and path.suffix.lower() not in PLATE_SUFFIXES:
        raise HoofprintError(
            f"{path} is of no format for a clean plate. End its name in {', '.join(PLATE_SUFFIXES)}, or give a folder."
        )
    solve = solve_behind(horse)
    numbers, paths = outputs_for(path, scene, filmed_frames(solve.frames, scene), frames)
    filming = not any(move) and is_filming(scene, horse, np.array(numbers))
    request = {"job": "plate", "footage": str(footage_path(solve, footage)) if filming else ""}
    request["fps"] = scene.render.fps / scene.render.fps_base / step_of(frames)
    kept = [part for kind, part in moving_parts(horse).items() if kind == Kind.OTHERS and keep_others]
    return (yield from _drawn(scene, horse, request, numbers, paths, overwrite, move, kept))


def depth_pass(
    scene: bpy.types.Scene,
    horse: bpy.types.Collection,
    path: Path,
    frames: slice | None = None,
    move: Move = UNMOVED,
    static_only: bool = False,
    overwrite: bool = False,
) -> Task[list[Path]]:
    """Metres along the camera's axis. Unless `static_only`, with the scene's posed horses and all that moves."""
    if path.suffix.lower() != ".exr":
        raise HoofprintError(f"{path} cannot hold depths. End its name in .exr, or in _####.exr for several frames.")
    numbers, paths = outputs_for(path, scene, filmed_frames(solve_behind(horse).frames, scene), frames)
    moving = [part for part in moving_parts(horse).values() if not part.hide_render]
    bodies = [body for each in horses_in(scene) if is_rendered(each) and (body := find_part(each, Role.MESH))]
    request, shown = {"job": "depth", "metres": metres_of(horse, scene)}, () if static_only else (moving, bodies)
    return (yield from _drawn(scene, horse, request, numbers, paths, overwrite, move, *shown))


def _drawn(
    scene: bpy.types.Scene,
    horse: bpy.types.Collection,
    request: dict[str, Any],
    numbers: list[int],
    paths: list[Path],
    overwrite: bool,
    move: Move,
    moving: Sequence[bpy.types.Object] = (),
    bodies: Sequence[bpy.types.Object] = (),
) -> Task[list[Path]]:
    """All is read from the scene before the first step, so the user may go on working."""
    worker, described = ready_worker(), []
    with drafts_of(paths, overwrite) as drafts, TemporaryDirectory(prefix="hoofprint-") as folder:

        def keep(frame: Frame) -> None:
            described.append(str(Path(folder, f"{len(described)}.npz")))
            save_frame(frame, Path(described[-1]))

        film(scene, horse, np.array(numbers), shown_size(scene), keep, move, moving, bodies)
        result = Path(folder, f"surroundings{RESULT_SUFFIX}")
        save_result(replace(solve_behind(horse).latest(), surroundings=surroundings_of(horse)), result)
        outputs, hide_below = [str(draft.absolute()) for draft in drafts], look_of(horse).hide_below
        yield from worker.run(**request, result=str(result), frames=described, outputs=outputs, hide_below=hide_below)
    return paths
