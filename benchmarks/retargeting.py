"""Time `hoofprint retarget`, and measure how the hooves slide in what it wrote, as Blender plays that.

python -m hoofprint.benchmarks.retargeting SCENE.blend... --rigs rigify horse.glb [--formats .blend .glb] [--renamed]

Slide is score.py's: the mean speed of each hoof's stillest vertex among those within 2.5 cm of the floor.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
import traceback
import uuid
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import numpy as np

from ..scene.files import open_scene, quietly, save_file
from ..scene.retarget.bake import retarget
from ..scene.retarget.rig_files import load_rig
from ..scene.retarget.rigify_bones import generate_horse
from ..scene.retarget.skeleton import meshes_of
from ..scene.roles import ROLE, armature_of, horse_named
from ..scene.timing import set_rate

CONTACT_M, HOOF_M = 0.025, 0.12


def hoof_tracks(rig: bpy.types.Object) -> list[np.ndarray]:
    """For each hoof, [frames, points, 3]: the skin that rests near the floor, or the tips of Rigify's hoof bones."""
    scene, meshes = bpy.context.scene, meshes_of(rig)[:1]
    for each in scene.objects:
        each.hide_viewport = each.type == "MESH" and each not in meshes
    bones = [bone for bone in rig.pose.bones if bone.name.startswith("DEF-") and "_hoof" in bone.name]
    # Importers make up the length of a last bone, so its tip is where it meets the floor.
    rests = [rig.matrix_world @ bone.bone.matrix_local for bone in bones]
    tips = [np.array([0, -rest[2][3] / rest[2][1], 0, 1]) for rest in rests]

    def points() -> np.ndarray:
        if not meshes:
            return np.array([np.array(rig.matrix_world @ b.matrix) @ t for b, t in zip(bones, tips, strict=True)])[
                :, :3
            ]
        mesh = meshes[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
        flat = np.empty((len(mesh.data.vertices), 3), np.float32)
        mesh.data.vertices.foreach_get("co", flat.ravel())
        return (np.c_[flat, np.ones(len(flat))] @ np.array(mesh.matrix_world).T)[:, :3]

    rig.data.pose_position = "REST"
    bpy.context.view_layer.update()
    rest, rig.data.pose_position = points(), "POSE"
    low = np.flatnonzero(rest[:, 2] < HOOF_M)
    quarters = (rest[low, :2] > (rest[low, :2].min(0) + rest[low, :2].max(0)) / 2) @ [1, 2]
    tracks, (first, last) = [], rig.animation_data.action.frame_range
    for frame in range(round(first), round(last) + 1):
        scene.frame_set(frame)
        tracks.append(points()[low])
    return [np.array(tracks)[:, quarters == quarter] for quarter in range(4)]


def figures(rig: bpy.types.Object) -> str:
    hooves, render = hoof_tracks(rig), bpy.context.scene.render
    slips = []
    for hoof in hooves:
        touching = np.maximum(hoof[1:, :, 2], hoof[:-1, :, 2]) < CONTACT_M
        steps = np.where(touching, np.linalg.norm(np.diff(hoof, axis=0)[..., :2], axis=2), np.inf)
        slips += steps.min(1)[touching.any(1)].tolist()
    lowest = np.min([hoof[..., 2].min(1) for hoof in hooves], axis=0)
    return (
        f"slide {100 * np.mean(slips) * render.fps / render.fps_base:.2f} cm/s, "
        f"grounded {100 * np.mean(lowest < CONTACT_M):.0f}%, deepest {-100 * lowest.min():.1f} cm"
    )


def written_rig(path: Path, fps: float) -> bpy.types.Object:
    if path.suffix == ".blend":
        rigs = [each for each in open_scene(path).objects if each.type == "ARMATURE" and ROLE not in each]
        return max(rigs, key=lambda rig: len(rig.data.bones))
    bpy.ops.wm.read_homefile(use_empty=True)
    set_rate(bpy.context.scene, fps)
    return load_rig(path)[0]


def renamed(path: Path, folder: Path) -> str:
    bpy.ops.wm.read_homefile(use_empty=True)
    for bone in list(load_rig(path)[0].data.bones):
        bone.name = uuid.uuid4().hex[:8]
    save_file(copy := folder / f"{path.stem}-renamed.blend")
    return str(copy)


def function_s(blend: Path, rig: str) -> float:
    source = armature_of(horse_named(open_scene(blend)))
    with quietly():
        target = generate_horse() if rig == "rigify" else load_rig(Path(rig))[0]
    start = time.perf_counter()
    retarget(source, target)
    return time.perf_counter() - start


def command_s(*arguments: str | Path) -> tuple[float, float]:
    """By the clock, and of CPU."""
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "hoofprint.cli", "retarget", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, nargs="+")
    parser.add_argument("--rigs", nargs="+", default=["rigify"])
    parser.add_argument("--formats", nargs="+", default=[".blend"])
    parser.add_argument("--renamed", action="store_true", help="also each rig's file with random names for its bones")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        copies = [renamed(Path(rig), Path(folder)) for rig in options.rigs if options.renamed and rig != "rigify"]
        for blend in options.scenes:
            scene = open_scene(blend)
            fps = scene.render.fps / scene.render.fps_base
            print(f"{blend.stem}: {figures(armature_of(horse_named(scene)))}")
            for rig, suffix in product([*options.rigs, *copies], options.formats):
                output = Path(folder, f"out{suffix}")
                wall_s, cpu_s = command_s(blend, "--rig", rig, "-o", output, "--overwrite")
                times = f"command {wall_s:.1f} s ({cpu_s:.1f} s of CPU), function {function_s(blend, rig):.1f} s"
                print(f"  {Path(rig).stem} as {suffix}: {figures(written_rig(output, fps))}; {times}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # bpy can hang while Python shuts down
