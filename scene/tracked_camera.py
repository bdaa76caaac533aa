"""Read a camera that the user has tracked, from their scene or from a file, without changing either."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.anim_utils import action_get_channelbag_for_slot  # pyright: ignore[reportMissingImports]

from ..core.camera.tracked import CameraTrack, find_start, poses_of
from ..core.errors import HoofprintError
from ..core.result import Footage, Result
from .scratch import scratch_scene
from .timing import set_rate

LARGEST_SHIFT_PX = 0.5
SAME_POSE = 1e-3
ONE_LENS = (".abc", ".glb", ".gltf")
"""Through these, Blender does not carry an animated lens."""


def track_of(
    camera: bpy.types.Object, scene: bpy.types.Scene, footage: Footage, start: int | None, source: str = ""
) -> CameraTrack:
    """Frame for frame, with the first of all the footage's frames at the scene's frame `start`."""
    source = source or f"The camera {camera.name}"
    if camera.type != "CAMERA" or camera.data.type != "PERSP":
        raise HoofprintError(f"{source} is not a perspective camera. Choose one that is.")
    count, numbers = len(footage.times_s), _tracked_frames(camera, scene)
    start, notice = find_start(source, numbers or range(1, count + 1), footage, start)
    frames = range(start, start + count)
    if numbers:  # where none of its frames is the footage's, a refusal will say which it has
        frames = range(max(start, numbers.start), min(frames.stop, numbers.stop)) or numbers
    samples = [
        (np.array(each.matrix_world), _focal_px(each.data, footage, source)) for each in _posed(camera, scene, frames)
    ]
    matrices, focal_px = map(np.array, zip(*samples, strict=True))
    return CameraTrack(source, frames[0] - start, focal_px, poses_of(matrices, metres_per_unit(scene)), notice)


def read_track(path: Path, footage: Footage, start: int | None) -> CameraTrack:
    """The active camera of a .blend file, or the only one of any other file of `SCENE_SUFFIXES`."""
    if not path.is_file():
        raise HoofprintError(f"{path} does not exist. Check the path.")
    with scratch_scene() as scratch:
        set_rate(scratch, footage.fps)  # Alembic and glTF count in seconds
        try:
            with redirect_stdout(io.StringIO()):
                cameras = _appended(path) if path.suffix.lower() == ".blend" else _imported(path, scratch)
        except (RuntimeError, OSError, AttributeError) as error:  # some builds lack an importer
            raise HoofprintError(f"{path} is damaged, or Blender cannot read it. Export it again.") from error
        if len(cameras) != 1:
            names = ", ".join(sorted(camera.name for camera in cameras))
            raise HoofprintError(
                f"{path} holds {f'several cameras ({names})' if cameras else 'no camera that Blender can read'}. "
                "Export the tracked camera alone, or in a .blend file make it the scene's camera."
            )
        track = track_of(*cameras.popitem(), footage, start, str(path))
    if path.suffix.lower() in ONE_LENS:
        doubt = f"Only the first focal length of {path} can be read. If the lens zooms, give it as FBX or USD."
        return replace(track, notice=f"{track.notice} {doubt}".strip())
    return track


def check_filmed(result: Result, camera: bpy.types.Object, scene: bpy.types.Scene, start_frame: int) -> None:
    """Refuse a camera that is not where the result's is, with its first pose at `start_frame`."""
    frames = [start_frame, start_frame + len(result.footage.times_s) - 1]
    matrices = np.array([np.array(each.matrix_world) for each in _posed(camera, scene, frames)])
    poses = poses_of(matrices, metres_per_unit(scene))
    if not np.allclose(poses, result.camera.T_world_camera[[0, -1]], SAME_POSE, SAME_POSE):
        raise HoofprintError(
            f"The horse of {result.footage.path} was not reconstructed with the camera {camera.name} as it is now. "
            "Clear Tracked Camera and import the result, to add it with a camera of its own."
        )


def metres_per_unit(scene: bpy.types.Scene) -> float:
    return 1.0 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length


def focal_px_of(optics: bpy.types.Camera, size: tuple[int, int]) -> float:
    """In a picture of this width and height."""
    if optics.sensor_fit == "VERTICAL":
        return optics.lens / optics.sensor_height * size[1]
    return optics.lens / optics.sensor_width * (size[0] if optics.sensor_fit == "HORIZONTAL" else max(size))


def is_shifted(optics: bpy.types.Camera, size: tuple[int, int]) -> bool:
    return max(abs(optics.shift_x), abs(optics.shift_y)) * max(size) > LARGEST_SHIFT_PX


def _posed(camera: bpy.types.Object, scene: bpy.types.Scene, frames: range | list[int]) -> Iterator[bpy.types.Object]:
    """Evaluated in a scene of its own, which is quick and leaves the user's frame and unkeyed changes alone."""
    with scratch_scene() as scratch:
        scratch.render.fps, scratch.render.fps_base = scene.render.fps, scene.render.fps_base
        scratch.active_clip = scene.active_clip  # a Camera Solver constraint reads it
        scratch.collection.objects.link(camera)
        for frame in frames:
            scratch.frame_set(frame)
            yield camera.evaluated_get(scratch.view_layers[0].depsgraph)


def _tracked_frames(camera: bpy.types.Object, scene: bpy.types.Scene) -> range | None:
    """The span of whatever moves it. None for a camera that stands still, and so serves for any length."""
    ends, driven, waiting, seen = [], False, [camera], set()
    while waiting:
        seen.add(mover := waiting.pop())
        for animation in (owner.animation_data for owner in (mover, mover.data) if owner and owner.animation_data):
            curves = _curves(animation)
            ends += [end for curve in curves if len(curve.keyframe_points) > 1 for end in curve.range()]
            strips = (strip for track in animation.nla_tracks if not track.mute for strip in track.strips)
            ends += [end for strip in strips for end in (strip.frame_start, strip.frame_end)]
            driven |= bool(animation.drivers or any(curve.modifiers for curve in curves))
        targets = [getattr(constraint, "target", None) for constraint in mover.constraints]
        driven |= any(each.type in ("CAMERA_SOLVER", "TRANSFORM_CACHE", "FOLLOW_PATH") for each in mover.constraints)
        waiting += [other for other in (mover.parent, *targets) if other and other not in seen]
    if driven:
        ends += [scene.frame_start, scene.frame_end]
    return range(round(min(ends)), round(max(ends)) + 1) if ends else None


def _curves(animation: bpy.types.AnimData) -> list[bpy.types.FCurve]:
    bag = action_get_channelbag_for_slot(animation.action, animation.action_slot)
    return list(bag.fcurves) if bag else []


def _focal_px(optics: bpy.types.Camera, footage: Footage, source: str) -> float:
    if is_shifted(optics, size := (footage.width, footage.height)):
        raise HoofprintError(
            f"{source} has a lens shift, which Hoofprint cannot follow. Track it with the optical centre in the middle."
        )
    return focal_px_of(optics, size)


def _appended(path: Path) -> dict[bpy.types.Object, bpy.types.Scene]:
    with bpy.data.libraries.load(str(path.absolute())) as (stored, loaded):
        loaded.scenes = list(stored.scenes)
    active = {scene.camera: scene for scene in loaded.scenes if scene.camera}
    return active or {each: scene for scene in loaded.scenes for each in scene.objects if each.type == "CAMERA"}


def _imported(path: Path, scene: bpy.types.Scene) -> dict[bpy.types.Object, bpy.types.Scene]:
    file, suffix, layer = str(path.absolute()), path.suffix.lower(), scene.view_layers[0]
    with bpy.context.temp_override(scene=scene, view_layer=layer, collection=scene.collection):
        if suffix == ".fbx":
            bpy.ops.import_scene.fbx(filepath=file, anim_offset=0)
        elif suffix == ".abc":
            bpy.ops.wm.alembic_import(filepath=file, as_background_job=False)
        elif suffix.startswith(".usd"):
            bpy.ops.wm.usd_import(filepath=file)
        else:
            bpy.ops.import_scene.gltf(filepath=file)
    cameras = [each for each in scene.objects if each.type == "CAMERA"]
    for optics in (camera.data for camera in cameras):
        if optics.sensor_fit == "AUTO" and optics.sensor_height > optics.sensor_width:  # an upright film back
            optics.sensor_fit = "HORIZONTAL"
    return dict.fromkeys(cameras, scene)
