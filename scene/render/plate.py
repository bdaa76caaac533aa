"""The footage as a render's backdrop. It is what the camera shows behind its view, so the two cannot disagree."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...core.errors import HoofprintError
from ..camera import add_camera
from ..footage import FIND_IT, nearest_rows, path_of
from ..keys import CONSTANT, Keys, keys_of, playing_curves
from ..nodes import Graph
from ..roles import armature_of, find_camera
from ..solves import Solve, find_solve

PLATE = "Footage"
"""The compositor's node."""

Decoder = Callable[[Path, list[int]], Iterator[np.ndarray]]
"""Gives these rising frames of a video, counted from 0, as upright [height, width, 3] uint8 sRGB."""


def filming_camera(horse: bpy.types.Collection, view: bpy.types.Scene, moved: Path | None) -> bpy.types.Object:
    """The horse's own camera, or else one from its solve: for a tracked camera or moved footage."""
    camera, solve = find_camera(horse), find_solve(horse)
    if solve and (moved or not camera):
        result = solve.latest()
        if moved and not moved.exists():
            raise HoofprintError(f"{moved} does not exist. Check the path.")
        footage = replace(result.footage, path=str(moved.absolute())) if moved else result.footage
        camera = add_camera(result.camera, footage, solve.frames, view.collection, footage.width / footage.height)
        camera.parent = armature_of(horse)  # which has the scene's units
    elif not camera or moved:
        raise HoofprintError(f"{horse.name} holds no solve to place its footage by. Import its result file again.")
    return camera


def stored_size(horse: bpy.types.Collection, camera: bpy.types.Object) -> tuple[int, int]:
    """Of the upright footage, whose pixels may not be square."""
    if solve := find_solve(horse):
        footage = solve.raw().footage
        return round(footage.width / footage.pixel_aspect), footage.height
    background = _background_of(camera)
    width, height = background.image.size
    return (height, width) if _turns(background) % 2 else (width, height)


def add_plate(graph: Graph, view: bpy.types.Scene, decoded: bool) -> bpy.types.Node:
    """Compositor nodes that give the upright footage at the render's size. Blender need not read a `decoded` video."""
    background, optics = _background_of(view.camera), view.camera.data
    source = background.image.source
    if not (source == "SEQUENCE" or (source == "MOVIE" and decoded) or all(background.image.size)):
        raise HoofprintError(
            f"Blender cannot read the footage {path_of(background.image)}. Use `hoofprint render`, or convert it."
        )
    player = background.image_user
    settings = {name: getattr(player, name) for name in ("frame_start", "frame_duration", "frame_offset")}
    picture = graph.node("CompositorNodeImage", image=background.image, name=PLATE, **settings)
    for curve in playing_curves(optics):
        if curve.data_path == player.path_from_id("frame_offset"):
            frames, offsets = keys_of(curve).T
            Keys(graph.tree).add(picture, "frame_offset", frames, offsets, CONSTANT)
    halved = _turns(background) in (1, 2)  # two flips make half a turn
    picture = graph.node("CompositorNodeFlip", picture, background.use_flip_x != halved, halved)
    if bpy.app.version < (5, 0):
        picture = graph.node("CompositorNodeScale", picture, space="RENDER_SIZE")
    else:
        picture = graph.node("CompositorNodeScale", picture, "Render Size")
    if _turns(background) % 2 == 0:
        return picture
    stretch = view.render.resolution_x / view.render.resolution_y
    picture = graph.node("CompositorNodeScale", picture, named={"X": 1 / stretch, "Y": stretch})
    picture = graph.node("CompositorNodeRotate", picture, -1.5 * np.pi)
    # With one side odd and one even, the turn leaves the outermost pixels half covered.
    return graph.vector("DIVIDE", picture, graph.node("CompositorNodeSeparateColor", picture).outputs["Alpha"])


def decoded_plates(plate: bpy.types.Node, solve: Solve, frames: list[int], decode: Decoder) -> Iterator[None]:
    """Each `next` puts the next frame's picture into the plate's node, in place of Blender's reading of the video."""
    footage, video = solve.raw().footage, path_of(plate.image)
    numbers = (footage.first_frame + nearest_rows(np.array(frames), solve.frames)).tolist()
    wanted = sorted(set(numbers))
    image = plate.image = bpy.data.images.new(PLATE, footage.width, footage.height)
    rgba = np.ones((footage.height, footage.width, 4), np.float32)
    for number, picture in zip(wanted, decode(video, wanted), strict=True):
        if picture.shape[:2] != rgba.shape[:2]:
            raise HoofprintError(f"{video} has another size than the horse's footage. Give that with --footage.")
        rgba[..., :3] = picture[::-1] / np.float32(255)
        image.pixels.foreach_set(rgba.ravel())
        image.update()
        for _ in range(numbers.count(number)):
            yield


def _background_of(camera: bpy.types.Object) -> bpy.types.CameraBackgroundImage:
    background = next((each for each in camera.data.background_images if each.image), None)
    if not background:
        raise HoofprintError(
            f"{camera.name} has no footage: its pictures are gone, or share no numbered name. {FIND_IT}"
        )
    if not path_of(background.image).is_file():
        raise HoofprintError(f"The footage {path_of(background.image)} has moved. {FIND_IT}")
    return background


def _turns(background: bpy.types.CameraBackgroundImage) -> int:
    return round(background.rotation / (np.pi / 2)) % 4
