"""Render a horse into files: all of them, or none."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy

from ...core.drafts import drafts_of
from ...core.errors import HoofprintError
from ...core.progress import Progress, silent
from ..files import open_scene, save_file
from ..roles import Role, find_part, horse_named, horses_in, show
from ..scratch import scratch_scene
from ..solves import find_solve
from .formats import (
    FORMATS,
    chosen_frames,
    fit_to,
    format_of,
    is_one_picture,
    outputs_for,
    play_pictures,
    set_output,
    step_of,
    write_as,
)
from .plate import Decoder
from .shot import Backdrop, Shot
from .tracing import run_blender, traced
from .views import add_view, source_of, with_surroundings_if_moved


def render(
    scene: bpy.types.Scene,
    horse: bpy.types.Collection,
    path: Path,
    shot: Shot = Shot(),
    frames: slice | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    decode: Decoder | None = None,
) -> list[Path]:
    """Render in the format of the path's suffix, and return the files. The open file stays as it was.

    Scene frame i + 1 is i in `frames`. Without them, a picture is of the current frame, and all else of every frame.
    """
    chosen, single = format_of(path), is_one_picture(path, frames)
    shot = with_surroundings_if_moved(shot, scene)
    shot = replace(shot, backdrop=_backdrop_for(path, shot, single), decoded=bool(decode and find_solve(horse)))
    with scratch_scene() as player, TemporaryDirectory(prefix="hoofprint-") as folder:
        view = add_view(scene, horse, shot)
        numbers, paths = outputs_for(path, view, range(view.frame_start, view.frame_end + 1), frames)
        pictures = {frame: Path(folder, f"{frame}.png" if chosen.video else str(frame)) for frame in numbers}
        fit_to(view, chosen)
        write_as(view, FORMATS[".png"] if chosen.video else chosen)
        with drafts_of(paths, overwrite) as drafts:
            finished, stage = [], f"{view.name} (backdrop: {shot.backdrop})"
            progress(stage, 0, len(numbers))
            for picture in traced(view, horse, shot, pictures, decode):
                finished.append(picture)
                progress(stage, len(finished), len(numbers))
            if chosen.video:
                play_pictures(player, finished, view, step_of(frames))
                set_output(player, video := Path(folder, f"video{path.suffix.lower()}"))
                run_blender(player, video, animation=True)
                finished = [video]
            for file, draft in zip(finished, drafts, strict=True):
                shutil.move(file, draft)
    return paths


def render_file(
    blend: Path,
    path: Path,
    shot: Shot = Shot(),
    frames: slice | None = None,
    horse: str | None = None,
    part: Role | None = None,
    gpu: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    decode: Decoder | None = None,
) -> list[Path]:
    """`render` from a saved scene. A path that ends in .blend gets the file with the view set up, and no render.

    This replaces the open file, so it is for the `bpy` module and `blender -b` only.
    """
    if not (saving := path.suffix.lower() == ".blend"):
        format_of(path)
    scene = source_of(open_scene(blend))
    if horse is None and len(horses_in(scene)) > 1:
        horse, shot = horses_in(scene)[0].name, replace(shot, whole_scene=True)
    chosen = horse_named(scene, horse)
    if part and not find_part(chosen, part):
        raise HoofprintError(f"{chosen.name} in {blend} has no {part}. Leave out --as, or reconstruct with an avatar.")
    for each in horses_in(scene):
        show(each, render=part if part and find_part(each, part) else None)
    scene.cycles.device = _use_gpu(gpu) if gpu else "CPU"
    if not saving:
        return render(scene, chosen, path, shot, frames, overwrite, progress, decode)
    with drafts_of([path], overwrite) as (draft,):
        view = bpy.context.window_manager.windows[0].scene = add_view(scene, chosen, shot)
        numbers = chosen_frames(view, range(view.frame_start, view.frame_end + 1), frames)
        view.frame_start, view.frame_end, view.frame_step = numbers[0], numbers[-1], step_of(frames)
        set_output(view, "//{blend_name}.mp4" if shot.opaque else "//{blend_name}-frames/")
        save_file(draft)
    return [path]


def _backdrop_for(path: Path, shot: Shot, single: bool) -> Backdrop:
    """What is for looking at gets the whole picture. What is for compositing leaves out the footage or the sky."""
    has_alpha = format_of(path).has_alpha
    if not has_alpha and not shot.opaque:
        raise HoofprintError(f"{path} cannot hold transparency. End its name in .mov, .webm, .png or .exr.")
    composited = has_alpha and not (single and path.suffix.lower() == ".png")
    return shot.backdrop or (Backdrop.FULL if not composited else Backdrop.SHADOW if shot.filmed else Backdrop.FLOOR)


def _use_gpu(kind: str) -> str:
    preferences = bpy.context.preferences.addons["cycles"].preferences
    if kind.upper() in (name for name, *_ in preferences.get_device_types(bpy.context)):
        preferences.compute_device_type = kind.upper()
        preferences.refresh_devices()
        if preferences.has_active_device():
            return "GPU"
    raise HoofprintError(f"Blender finds no {kind} device. Check the graphics driver, or leave out --gpu.")
