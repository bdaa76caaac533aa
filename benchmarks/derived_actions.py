"""Measure the animator's tools on results.

python -m hoofprint.benchmarks.derived_actions RESULT.hoofprint.npz...
"""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ..core.result_file import load_result
from ..scene import actions
from ..scene.actions.clip import Clip
from ..scene.actions.locking import CONTACTS
from ..scene.actions.reading import read_clip
from ..scene.actions.travel import trunk_of
from ..scene.build import add_horse
from ..scene.keys import curves_of
from ..scene.roles import armature_of


def tips_of(clip: Clip, names: list[str]) -> np.ndarray:
    return clip.skeleton.tips(clip.poses)[:, [clip.skeleton.index(name) for name in names]]


def slide_cm_s(clip: Clip, like: Clip) -> float:
    """The mean speed of the toes, while `like` has them planted."""
    toes = clip.skeleton.tips(clip.poses)[:, clip.skeleton.legs[:, -1]]
    planted = np.transpose([like.curves[contact] for contact in CONTACTS]) > 0.5
    speeds = np.linalg.norm(np.diff(toes, axis=0), axis=2) / np.diff(clip.times_s)[:, None]
    return 100 * speeds[planted[1:] & planted[:-1]].mean()


def measure(path: Path) -> dict[str, str]:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene, seconds = bpy.context.scene, []
    horse = add_horse(replace(load_result(path), avatar=None), scene, match_scene=True)
    animation, raw = armature_of(horse).animation_data, read_clip(horse, scene)
    source, names = animation.action, raw.skeleton.names

    def made_by(tool: Callable) -> Clip:
        actions.switch_to(horse, source)
        started = time.process_time()
        tool(horse)
        seconds.append(time.process_time() - started)
        return read_clip(horse, scene)

    def moved_mm(clip: Clip) -> float:
        return 1000 * np.linalg.norm(tips_of(clip, names) - tips_of(raw, names), axis=2).max()

    def key_count() -> int:
        return sum(len(curve.keyframe_points) for curve in curves_of(animation.action, animation.action_slot))

    all_keys, thin = key_count(), made_by(actions.thin_keys)
    row = {"Frames": f"{len(raw.frames)}", "Thin Keys: keys left": f"{key_count() / all_keys:.0%}"}
    row["Thin Keys: worst tip, mm"] = f"{moved_mm(thin):.1f}"
    headings = [np.degrees(np.unwrap(trunk_of(c.skeleton, c.poses)[1])) for c in (raw, made_by(actions.make_in_place))]
    row["In Place: range of heading"] = " to ".join(f"{np.ptp(each):.0f}°" for each in headings)
    locked = made_by(actions.lock_hooves)
    row["Lock Hooves: slide, cm/s"] = f"{slide_cm_s(raw, locked):.1f} to {slide_cm_s(locked, locked):.1f}"
    loop = made_by(actions.make_loop)
    lap = tips_of(loop, names)
    jolts = np.linalg.norm(np.diff([*lap, lap[1] + lap[-1] - lap[0]], 2, axis=0), axis=2).mean(1)
    row["Make Loop: frames"], row["Make Loop: slide, cm/s"] = f"{len(jolts)}", f"{slide_cm_s(loop, loop):.1f}"
    row["Make Loop: jolt at the seam, mm"] = f"{1000 * jolts[-1]:.0f}"
    row["Make Loop: median and worst jolt, mm"] = f"{1000 * np.median(jolts):.0f}, {1000 * jolts[:-1].max():.0f}"
    row["Add IK Hooves: worst tip, mm"] = f"{moved_mm(made_by(actions.add_ik)):.2f}"
    return row | {"CPU seconds: Thin Keys; the slowest other": f"{seconds[0]:.1f}; {max(seconds[1:]):.1f}"}


if __name__ == "__main__":
    columns = {Path(each).name.partition(".")[0]: measure(Path(each)) for each in sys.argv[1:]}
    print(f"| | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for figure in next(iter(columns.values())):
        print(f"| {figure} | {' | '.join(column[figure] for column in columns.values())} |", flush=True)
    os._exit(0)  # bpy can hang while Python shuts down
