"""Put a result into the user's scene, or save it as a scene of its own."""

import io
import os
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ..core.errors import HoofprintError
from ..core.result import Footage, Result
from .camera import add_camera
from .coat import add_coat
from .corrections import mark_doubts
from .files import save_file
from .hair import add_hair
from .mesh import add_mesh
from .muscles import key_muscles
from .rig import add_armature
from .roles import NOTICES, Role, armature_of, find_camera, horses_in, show
from .scratch import whole_or_nothing
from .solves import solve_of
from .splats import add_splats, let_rays_through
from .stage import add_stage, fit_stage, open_on_footage
from .surroundings.build import set_surroundings
from .surroundings.parts import parts_of
from .takes import add_take, key_take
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
    """Add the armature, mesh, splats, surroundings and camera as a collection, with the first pose at `start_frame`.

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
            armature_of(horse).scale /= metres_per_unit(scene)
        if result.surroundings:
            set_surroundings(horse, result.surroundings, scene)
    if not tracked:
        solve_of(horse).holder["camera"] = camera
    scene.collection.children.link(horse)
    if match_scene or not scene.camera:
        scene.camera = camera
    if match_scene:
        match_footage(scene, footage, start_frame)
    if result.avatar:
        let_rays_through(scene)
    mark_doubts(horse, scene)
    return horse


def add_beside(other: bpy.types.Collection, result: Result, scene: bpy.types.Scene) -> bpy.types.Collection:
    """Add a horse that was solved in the world of the `other`, whose place, frames and camera it takes."""
    solve, first = solve_of(other), solve_of(other).raw()
    rows = np.arange(len(result.footage.times_s)) + result.footage.first_frame - first.footage.first_frame
    covered = rows[0] >= 0 and rows[-1] < len(solve.frames)
    if not (covered and np.allclose(first.camera.T_world_camera[rows], result.camera.T_world_camera, atol=1e-3)):
        raise HoofprintError(
            f"This horse of {result.footage.path} is not in the world of {other.name}. Reconstruct it with --beside."
        )
    with whole_or_nothing():
        horse = _build(result, solve.frames[rows], f"Horse {len(horses_in(scene)) + 1}")
        armature_of(horse).matrix_world = armature_of(other).matrix_world
        if result.surroundings and not parts_of(other):  # one world has one set
            set_surroundings(horse, result.surroundings, scene)
    if camera := find_camera(other):
        solve_of(horse).holder["camera"] = camera
    scene.collection.children.link(horse)
    if result.avatar:
        let_rays_through(scene)
    mark_doubts(horse, scene)
    return horse


def save_scene(result: Result, path: Path, same_horse: Result | None = None, beside: Result | None = None) -> None:
    """Save a new scene with the horse on a lit floor. Video frame i is scene frame i + 1.

    `same_horse` is an earlier take, which the rig keeps as an action, and `beside` another horse of this footage.
    This replaces the open file, as File > New does, so it is for the `bpy` module and `blender -b` only.
    """
    if not bpy.app.background:
        raise HoofprintError(f"Saving {path} would close the open file. Use add_horse, or run Blender with -b.")
    with redirect_stdout(io.StringIO()):  # operators print their reports
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        scene, first = bpy.context.scene, beside or result
        if beside and result.surroundings:
            first = replace(beside, surroundings=None)
        horse = add_horse(first, scene, first.footage.first_frame + 1, match_scene=True)
        add_stage(scene)
        fit_stage(scene, surrounded=bool(parts_of(horse)))
        if beside:
            horse = add_beside(horse, result, scene)
        if same_horse:
            add_take(horse, same_horse)
        open_on_footage()
        for background in (each for optics in bpy.data.cameras for each in optics.background_images):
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
