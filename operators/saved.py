"""The worker's jobs on a saved scene. They replace the open file, so they are for `bpy` and `blender -b` only."""

from pathlib import Path

from ..core.correction.corrections import Corrections
from ..core.drafts import drafts_of
from ..scene.corrections import corrections_of, is_solved, set_corrections
from ..scene.files import open_scene, save_file
from ..scene.roles import horse_named, horses_in
from ..scene.solves import solve_of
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
