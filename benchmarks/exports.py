"""Export a result in each format, read it back as Blender's importers do by default, and compare it with the scene.

python -m hoofprint.benchmarks.exports RESULT.hoofprint.npz...
"""

import importlib
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import bpy
import numpy as np

from ..core.body.skeleton import JOINT_NAMES
from ..core.result_file import load_result
from ..scene.build import save_scene
from ..scene.export import export
from ..scene.files import open_scene, quietly
from ..scene.keys import curves_of, keys_of

SUFFIXES = (".glb", ".gltf", ".fbx", ".bvh", ".usd", ".usdz", ".abc", ".blend")


class Figures(NamedTuple):
    duration_s: float
    height_m: float
    """Of the highest point in the first frame."""
    distance_m: float
    """Over the floor, from the first frame's centre to the last's."""


def read_back(path: Path) -> tuple[float, float, float]:
    """Into an empty file. Returns the first and last frames, and the rate at which they play."""
    if path.suffix == ".blend":
        scene = open_scene(path)
        return scene.frame_start, scene.frame_end, scene.render.fps / scene.render.fps_base
    gltf, usd = bpy.ops.import_scene.gltf, bpy.ops.wm.usd_import
    importers = {".glb": gltf, ".gltf": gltf, ".fbx": bpy.ops.import_scene.fbx, ".bvh": bpy.ops.import_anim.bvh}
    with quietly():
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        (importers | {".abc": bpy.ops.wm.alembic_import}).get(path.suffix, usd)(filepath=str(path))
    scene = bpy.context.scene
    fps = scene.render.fps / scene.render.fps_base
    # By default these two importers give each of the file's frames one of the scene's, whatever the two rates.
    if path.suffix.startswith(".usd"):
        bpy.utils.expose_bundled_modules()
        fps = importlib.import_module("pxr.Usd").Stage.Open(str(path)).GetTimeCodesPerSecond()
    if path.suffix == ".bvh":
        fps = 1 / float(path.read_text().partition("Frame Time:")[2].split()[0])
    if path.suffix == ".abc" or not rig().animation_data:
        return scene.frame_start, scene.frame_end, fps
    animation = rig().animation_data
    keys = np.concatenate([keys_of(curve)[:, 0] for curve in curves_of(animation.action, animation.action_slot)])
    return float(keys.min()), float(keys.max()), fps


def rig() -> bpy.types.Object:
    return next(each for each in bpy.context.scene.objects if each.type == "ARMATURE")


def body() -> bpy.types.Object:
    return next(each for each in bpy.context.scene.objects if each.type == "MESH" and "Mesh" in each.name)


def points_at(frame: float, joints: bool) -> np.ndarray:
    """[points, 3] The joints or the vertices, in the world."""
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    evaluated = (rig() if joints else body()).evaluated_get(bpy.context.evaluated_depsgraph_get())
    if joints:
        points = np.array([evaluated.pose.bones[name].head for name in JOINT_NAMES])
    else:
        points = np.empty((len(evaluated.data.vertices), 3), np.float32)
        evaluated.data.vertices.foreach_get("co", points.ravel())
    matrix = np.array(evaluated.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def figures(first: float, last: float, fps: float, joints: bool) -> Figures:
    start, end = points_at(first, joints), points_at(last, joints)
    travel = (end.max(0) + end.min(0) - start.max(0) - start.min(0))[:2] / 2
    return Figures((last - first) / fps, float(start[:, 2].max()), float(np.linalg.norm(travel)))


def main(results: list[Path]) -> None:
    print("| Clip | Format | Duration | Height | Distance | Seconds | CPU seconds | MB |", "|---" * 8 + "|", sep="\n")
    for result in results:
        with TemporaryDirectory() as folder:
            save_scene(load_result(result), blend := Path(folder, "scene.blend"))
            span = read_back(blend)
            truths = {joints: figures(*span, joints) for joints in (False, True)}
            for suffix in SUFFIXES:
                scene, joints = open_scene(blend), suffix == ".bvh"
                started = np.array([time.perf_counter(), time.process_time()])
                paths = export(scene, Path(folder, f"horse{suffix}"))
                seconds = [time.perf_counter(), time.process_time()] - started
                errors = 100 * (np.divide(figures(*read_back(paths[0]), joints), truths[joints]) - 1)
                cells = *(f"{error:+.2f}%" for error in errors), *(f"{each:.1f}" for each in seconds)
                size = f"{sum(path.stat().st_size for path in paths) / 1e6:.1f}"
                print(f"| {' | '.join([result.name.partition('.')[0], suffix, *cells, size])} |", flush=True)


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]])
    os._exit(0)  # bpy can hang while Python shuts down
