"""Put a result into the user's scene, or save it as a scene of its own."""

import io
import os
from contextlib import redirect_stdout
from pathlib import Path

import bpy
import numpy as np

from ..core.errors import HoofprintError
from ..core.result import Footage, Result
from .camera import add_camera
from .coat import add_coat
from .files import save_file
from .hair import add_hair
from .mesh import add_mesh
from .muscles import key_muscles
from .rig import add_armature
from .roles import NOTICES, Role, find_camera, find_part, show
from .scratch import whole_or_nothing
from .solves import solve_of
from .splats import add_splats, let_rays_through
from .stage import add_stage, open_on_footage
from .takes import key_take
from .timing import aspect_of, by_time, frame_for_frame, set_rate
from .tracked_camera import check_filmed, metres_per_unit


def add_horse(
    result: Result,
    scene: bpy.types.Scene,
    start_frame: int = 1,
    match_scene: bool = False,
    name: str = "Horse",
    tracked: bpy.types.Object | None = None,
) -> bpy.types.Collection:
    """Add the armature, mesh, splats and camera as a new collection, with the first pose at `start_frame`.

    The motion keeps its speed at the scene's rate. With `match_scene`, the scene takes the footage's rate, size,
    range and colours and the solved camera, and there is one key a frame. A failure leaves the file as it was.
    `tracked` is the scene's own camera that the result was made with. No camera is added then, and the horse takes
    that one's frames and the scene's units.
    """
    footage = result.footage
    if tracked:
        check_filmed(result, tracked, scene, start_frame)
    if match_scene or tracked:
        frames, aspect = frame_for_frame(footage, start_frame), footage.width / footage.height
    else:
        frames, aspect = by_time(footage, start_frame, scene), aspect_of(scene)
    with whole_or_nothing():
        horse = _build(result, frames, name)
        camera = tracked or add_camera(result.camera, footage, frames, horse, aspect)
    if tracked:
        find_part(horse, Role.ARMATURE).scale /= metres_per_unit(scene)  # pyright: ignore[reportOptionalMemberAccess]
    else:
        solve_of(horse).holder["camera"] = camera
    scene.collection.children.link(horse)
    if match_scene or not scene.camera:
        scene.camera = camera
    if match_scene:
        match_footage(scene, footage, start_frame)
    if result.avatar:
        let_rays_through(scene)
    return horse


def save_scene(result: Result, path: Path) -> None:
    """Save a new scene with the horse on a lit floor. Video frame i is scene frame i + 1.

    This replaces the open file, as File > New does, so it is for the `bpy` module and `blender -b` only.
    """
    if not bpy.app.background:
        raise HoofprintError(f"Saving {path} would close the open file. Use add_horse, or run Blender with -b.")
    with redirect_stdout(io.StringIO()):  # operators print their reports
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        horse = add_horse(result, bpy.context.scene, result.footage.first_frame + 1, match_scene=True)
        add_stage(bpy.context.scene)
        open_on_footage()
        for background in find_camera(horse).data.background_images:  # pyright: ignore[reportOptionalMemberAccess]
            background.image.filepath_raw = _stored_path(Path(background.image.filepath), path.parent)
        save_file(path, copy=False)


def _build(result: Result, frames: np.ndarray, name: str) -> bpy.types.Collection:
    horse = bpy.data.collections.new(name)
    horse[NOTICES] = "\n".join(result.notices)
    armature = add_armature(result.horse, horse)
    body = add_mesh(result.horse, armature, horse)
    add_hair(armature, body, result.horse)
    key_take(horse, result, frames)
    key_muscles(body, result.horse, result.motion, frames)
    add_coat(body.data, result.horse, result.avatar, horse.name)
    if result.avatar:
        add_splats(result.avatar, result.horse, body, horse)
        show(horse, viewport=Role.MESH, render=Role.SPLATS)
    return horse


def match_footage(scene: bpy.types.Scene, footage: Footage, start_frame: int) -> None:
    render = scene.render
    render.resolution_x, render.resolution_y = round(footage.width / footage.pixel_aspect), footage.height
    render.pixel_aspect_x, render.pixel_aspect_y = max(footage.pixel_aspect, 1), max(1 / footage.pixel_aspect, 1)
    render.resolution_percentage = 100
    set_rate(scene, footage.fps)
    scene.frame_start, scene.frame_end = start_frame, start_frame + len(footage.times_s) - 1
    scene.view_settings.view_transform = "Standard"  # the coat holds the footage's colours as they are
    scene.frame_set(start_frame)


def _stored_path(footage: Path, folder: Path) -> str:
    """Relative where the two share a folder, so that a project can be moved as a whole."""
    footage, folder = footage.resolve(), folder.resolve()
    if footage.parts[:2] != folder.parts[:2]:
        return str(footage)
    return "//" + os.path.relpath(footage, folder)
