"""The worker's jobs on a saved scene. They replace the open file, so they are for `bpy` and `blender -b` only."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..core.correction.corrections import Corrections
from ..core.drafts import drafts_of
from ..core.settings import Settings
from ..scene.corrections import corrections_of, is_solved, set_corrections
from ..scene.files import open_scene, save_file
from ..scene.render import source_of
from ..scene.roles import horse_named, horses_in
from ..scene.solves import solve_of
from ..scene.surroundings.parts import horse_with_surroundings
from ..worker.task import Task
from . import api


def resolve_file(
    blend: Path, path: Path, more: Corrections = Corrections(), horse: str | None = None, overwrite: bool = False
) -> list[str]:
    """Re-solve the horse of that name, or all, and save the scene at `path`. Returns what the user should know.

    `more` is added to the corrections of one horse.
    """
    with drafts_of([path], overwrite) as (draft,):
        scene, notes = open_scene(blend), []
        several = len(horses_in(scene)) > 1 and not horse and more == Corrections()
        for each in horses_in(scene) if several else [horse_named(scene, horse)]:
            set_corrections(each, corrections_of(each).joined(more))
            if corrections_of(each) == Corrections() and is_solved(each):
                notes.append(f"{each.name} has no corrections, and stays as it is.")
                continue
            if kept := api.finish(api.resolve(each), on_stage=lambda stage: None):
                notes.append(f"{kept} keys of {each.name} that you have changed stay as they are.")
            notes += solve_of(each).latest().notices[len(solve_of(each).raw().notices) :]
        save_file(draft)
    return notes


def surroundings_file(
    blend: Path,
    path: Path,
    footage: Path | None = None,
    settings: Settings = Settings(),
    horse: str | None = None,
    overwrite: bool = False,
) -> tuple[str, ...]:
    """`api.reconstruct_surroundings`, and save the scene at `path`. Returns their notices."""
    with drafts_of([path], overwrite) as (draft,):
        scene = source_of(open_scene(blend))
        task = api.reconstruct_surroundings(scene, horse_named(scene, horse), footage, settings)
        notices = api.finish(task, _log)
        save_file(draft)
    return notices


def pass_of_file(blend: Path, horse: str | None, draw: Callable[..., Task[list[Path]]], *options: Any) -> list[Path]:
    """`draw` is one of `passes`, and the options are its arguments after the horse."""
    scene = open_scene(blend)
    return api.finish(draw(scene, horse_with_surroundings(scene, horse), *options), _log)


def _log(stage: str) -> None:
    print(stage, file=sys.stderr)
