"""Write a scene's horses in other formats: all of the files, or none. The scene stays as it was."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy

from ...core.drafts import drafts_of
from ...core.errors import HoofprintError
from ...core.result_file import load_result
from ..files import open_scene, scene_frames
from ..roles import horse_named, horses_in
from ..splats.ply import PARTS, write_splats
from ..takes import add_take
from .animated import write_animated
from .choices import Choices
from .formats import FORMATS

SPLATS = ".ply"


def export(
    scene: bpy.types.Scene,
    path: Path,
    frames: Sequence[int] | None = None,
    horses: Sequence[bpy.types.Collection] | None = None,
    overwrite: bool = False,
    choices: Choices = Choices(),
) -> list[Path]:
    """Write the scene's horses, or those given, in the format of the path's suffix. Returns the files.

    `frames` are the scene's. Splats have a file for each, `horse_0001.ply` and so on, and by default one for the
    current frame. The other formats hold one horse, and by default the whole of its action.
    """
    _check(path, choices)
    if frames is not None and not len(frames):
        raise HoofprintError(f"There are no frames to write to {path}. Choose one or more.")
    if path.suffix.lower() == SPLATS:
        horses = horses or horses_in(scene) or [horse_named(scene)]
        frames = [scene.frame_current] if frames is None else frames
        paths = {frame: path.with_stem(f"{path.stem}_{frame:04}") if len(frames) > 1 else path for frame in frames}
        with drafts_of(list(paths.values()), overwrite) as drafts:
            write_splats(scene, horses, dict(zip(paths, drafts, strict=True)), choices.only)
        return list(paths.values())
    if bpy.data.filepath and path.resolve() == Path(bpy.data.filepath).resolve():
        raise HoofprintError(f"{path} is the scene itself, and would keep only the horse. Choose another name.")
    if horses and len(horses) > 1:
        raise HoofprintError(f"{path} can hold only one horse. Export them one by one: they will share a world.")
    if frames is not None and list(frames) != list(range(frames[0], frames[-1] + 1)):
        raise HoofprintError(f"{path} cannot skip frames. Give a range without a step, and a lower --fps.")
    horse, span = horses[0] if horses else horse_named(scene), None if frames is None else (frames[0], frames[-1])
    # Exporters write the file's name into it, so it has that name from the start, in a folder of its own.
    with drafts_of([path], overwrite) as (draft,), TemporaryDirectory(prefix=".hoofprint-", dir=path.parent) as folder:
        written = Path(folder, path.stem + path.suffix.lower()).absolute()
        write_animated(scene, horse, written, span, choices)
        written.replace(draft)
        beside = [path.with_name(file.name) for file in sorted(Path(folder).iterdir())]
        if beside:
            with drafts_of(beside, overwrite) as drafts:
                for file, side_draft in zip(beside, drafts, strict=True):
                    Path(folder, file.name).replace(side_draft)
    return [path, *beside]


def export_file(
    blend: Path,
    path: Path,
    frames: slice | None = None,
    overwrite: bool = False,
    choices: Choices = Choices(),
    horse: str | None = None,
    takes: Sequence[Path] = (),
) -> list[Path]:
    """`export` from a saved scene, whose frame i + 1 is i in `frames`. `takes` are more results of the same horse.

    This replaces the open file, so it is for the `bpy` module and `blender -b` only.
    """
    _check(path, choices)
    holds_takes = path.suffix.lower() != SPLATS and FORMATS[path.suffix.lower()].has_takes
    if takes and (frames or choices.camera or choices.action or not holds_takes):
        raise HoofprintError(
            f"{path} would leave out the takes. Write .glb, .fbx or .blend, without --frames, --action or --camera."
        )
    scene = open_scene(blend)
    horses = None if horse is None else [horse_named(scene, horse)]
    for take in takes:
        add_take(horse_named(scene, horse), load_result(take))
    return export(scene, path, frames and scene_frames(scene, frames, blend), horses, overwrite, choices)


def _check(path: Path, choices: Choices) -> None:
    suffix = path.suffix.lower()
    if suffix not in (*FORMATS, SPLATS):
        known = ", ".join(FORMATS)
        raise HoofprintError(f"{path} is of no format that Hoofprint exports. End its name in {known} or {SPLATS}.")
    if suffix == SPLATS and choices != Choices(only=choices.only):
        raise HoofprintError(f"{path} takes the splats as the scene plays them. Give it only --frames and --horse.")
    if choices.only and (suffix != SPLATS or choices.only not in PARTS):
        raise HoofprintError(f"{path} cannot have --only {choices.only}. A {SPLATS} file takes {', '.join(PARTS)}.")
    if suffix != ".blend" and (choices.ik or choices.thin_mm is not None):
        raise HoofprintError(f"{path} has a key on every frame. Write a .blend file for --ik or --thin.")
    if choices.camera and (choices.in_place or choices.loop or not FORMATS[suffix].has_camera):
        raise HoofprintError(f"{path} cannot have --camera. It suits neither BVH, --in-place nor --loop.")
