"""Film Mesh2Motion's horse in Blender: `python -m hoofprint.benchmarks.stranger_film GLB OUT`.

Its clips run on the spot, so it is carried over the floor at the speed of its standing hooves. The camera pans.
"""

import os
import sys
import tempfile
from pathlib import Path

import bpy
import cv2
import numpy as np
from mathutils import Vector

from ..core.video import write_video
from .stranger_rig import AZIMUTHS, BONES, CLIPS, truth_file, video_file

FRAMES, FPS, SIZE = 32, 24, (640, 360)
_EYE_HEIGHT_M, _RADIUS_M = 1.6, 30
_HOOF_BONES = ("front_leg_leaf_l", "front_leg_leaf_r", "back_leg_leaf_l", "back_leg_leaf_r")


def build_scene(glb: Path) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(glb))
    scene = bpy.context.scene
    scene.render.engine, scene.display.render_aa, scene.view_settings.view_transform = (
        "BLENDER_WORKBENCH",
        "FXAA",
        "Standard",
    )
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.render.image_settings.file_format = "BMP"
    shading = scene.display.shading
    shading.color_type, shading.studio_light, shading.show_specular_highlight = "TEXTURE", "outdoor.sl", False
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.5, 0.65, 0.85)
    bpy.ops.object.camera_add()
    scene.camera = bpy.context.object
    _add_surroundings()


def _add_surroundings() -> None:
    """A mottled floor, and a hedge around it."""
    rng, side = np.random.default_rng(0), 1024
    frequencies = np.hypot(*np.meshgrid(*2 * [np.fft.fftfreq(side, 1 / side)]))
    noise = np.fft.ifft2(np.fft.fft2(rng.normal(size=(side, side))) / (frequencies + 8)).real
    image = bpy.data.images.new("Floor", side, side)
    colours = np.exp(0.18 * noise / noise.std())[..., None] * (0.55, 0.68, 0.4)
    image.pixels.foreach_set(np.dstack([colours.clip(0, 1), np.ones((side, side))]).astype(np.float32).ravel())
    material = bpy.data.materials.new("Floor")
    material.use_nodes = True
    material.node_tree.nodes.new("ShaderNodeTexImage").image = image
    bpy.ops.mesh.primitive_plane_add(size=2 * _RADIUS_M)
    _paint(bpy.context.object, material, (3, 3))
    bpy.ops.mesh.primitive_cylinder_add(radius=_RADIUS_M, depth=5, end_fill_type="NOTHING")
    _paint(bpy.context.object, material, (7, 0.2))


def _paint(thing: bpy.types.Object, material: bpy.types.Material, repeats: tuple[float, float]) -> None:
    thing.data.materials.append(material)
    for corner in thing.data.uv_layers.active.data:
        corner.uv *= Vector(repeats)


def withers_height() -> float:
    """Of the resting horse's top line, above its scapulae."""
    rig, mesh = bpy.data.objects["Armature"], bpy.data.objects["Horse"]
    rig.data.pose_position = "REST"
    bpy.context.view_layer.update()
    _, top, *_ = mesh.ray_cast((0, rig.data.bones["front_scapula_l"].head_local.y, 10), (0, 0, -1))
    rig.data.pose_position = "POSE"
    return top.z


def joints_at(frame: int, names: tuple[str, ...]) -> np.ndarray:
    """Pose the horse for a frame of its looping clip, and give these bones' heads in the world."""
    rig = bpy.data.objects["Armature"]
    first, last = rig.animation_data.action.frame_range
    whole, part = divmod(first + frame % (last - first), 1)
    bpy.context.scene.frame_set(int(whole), subframe=part)
    return np.array([rig.matrix_world @ rig.pose.bones[name].head for name in names])


def play(clip: str) -> float:
    """Returns the metres a frame by which its low hooves move back."""
    rig = bpy.data.objects["Armature"]
    rig.location.y, rig.animation_data.action = 0, bpy.data.actions[clip]
    rig.animation_data.action_slot = bpy.data.actions[clip].slots[0]
    hooves = np.array([joints_at(frame, _HOOF_BONES) for frame in range(FRAMES)])
    heights = np.maximum(hooves[1:, :, 2], hooves[:-1, :, 2])
    return float(np.median(np.diff(hooves[..., 1], axis=0)[heights < np.quantile(heights, 0.2, axis=0)]))


def film(clip: str, azimuth: int, folder: Path) -> None:
    """At an azimuth of 0 the horse comes towards the camera, and at 90 it shows its left side."""
    scene, rig, step = bpy.context.scene, bpy.data.objects["Armature"], play(clip)
    distance, around = 8 + step * FRAMES, np.radians(azimuth)
    scene.camera.location = (distance * np.sin(around), -distance * np.cos(around), _EYE_HEIGHT_M)
    scene.camera.data.lens = 6.5 * (distance - step * FRAMES / 2)
    pictures, joints = [], []
    with tempfile.TemporaryDirectory() as scratch:
        scene.render.filepath = f"{scratch}/frame.bmp"
        for frame in range(FRAMES):
            rig.location.y = step * (FRAMES / 2 - frame)
            aim = Vector((0, rig.location.y - 0.15, 1)) - scene.camera.location
            scene.camera.rotation_euler = aim.to_track_quat("-Z", "Y").to_euler()
            joints.append(joints_at(frame, tuple(BONES.values())))
            bpy.ops.render.render(write_still=True)
            pictures.append(np.asarray(cv2.imread(scene.render.filepath, cv2.IMREAD_COLOR_RGB)))
    write_video(video_file(folder, clip, azimuth), pictures, FPS, {"preset": "medium", "crf": "20"})
    rest = np.array([rig.data.bones[name].head_local for name in BONES.values()])
    np.savez(truth_file(folder, clip, azimuth), joints=joints, rest_joints=rest, withers_height=withers_height())


if __name__ == "__main__":
    glb, folder = map(Path, sys.argv[1:])
    build_scene(glb)
    for clip in CLIPS:
        for azimuth in AZIMUTHS:
            if not truth_file(folder, clip, azimuth).exists():
                film(clip, azimuth, folder)
    os._exit(0)  # the bpy module can hang while Python shuts down
