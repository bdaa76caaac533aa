"""Pin a labelled clip's worst landmarks to their labels, one at a time, and measure what Re-solve makes of each."""

import json
import os
import sys
import time
from pathlib import Path

import bpy
import numpy as np
import tyro

from ..operators import api
from ..scene.corrections import corrections_of, pin_landmark, remove_correction
from ..scene.corrections.landmarks import landmark_places, pixel_of
from ..scene.files import open_scene
from ..scene.roles import horse_named

NEIGHBOURS, APART = 3, 10
"""In frames."""
FAR_S = 2.0
Points = dict[int, dict[str, np.ndarray]]


def shown(horse: bpy.types.Collection, frames: list[int]) -> Points:
    """Pixels of Blender's evaluated mesh, by the video's frame. A pinned landmark is where its pin is."""
    points = {}
    for frame in frames:
        bpy.context.scene.frame_set(frame + 1)
        points[frame] = {name: np.array(pixel_of(horse, place)) for name, (place, _) in landmark_places(horse).items()}
    return points


def errors(found: Points, labels: Points, frames: list[int], name: str) -> float:
    return float(np.mean([np.linalg.norm(found[frame][name] - labels[frame][name]) for frame in frames]))


def main(scene: Path, labels: Path | None = None, /, pins: int = 12) -> None:
    """Print a row for each pin, and the worst and the mean of each column.

    Args:
        scene: As `hoofprint reconstruct` saved it.
        labels: Its labels.json. Without one, hooves are pinned 30 px from where they are, and have no neighbours.
        pins: How many to try.
    """
    opened = open_scene(scene)
    horse, frames = horse_named(opened), list(range(opened.frame_start - 1, opened.frame_end))
    before, reach = shown(horse, frames), round(FAR_S * opened.render.fps / opened.render.fps_base)
    if labels:
        items = [item for item in json.loads(labels.read_bytes())["items"] if "points" in item]
        truth = {item["frame"]: {name: np.array(pixel) for name, pixel in item["points"].items()} for item in items}
    else:
        hooves = [name for name in before[frames[0]] if "hoof" in name]
        truth = {frame: {hooves[frame % 4]: before[frame][hooves[frame % 4]] + (24, -18)} for frame in frames[::13]}
    candidates = [(frame, name) for frame, points in truth.items() for name in points]
    chosen: list[tuple[int, str]] = []
    for frame, name in sorted(candidates, key=lambda each: -errors(before, truth, [each[0]], each[1])):
        if len(chosen) < pins and all(abs(frame - other) >= APART for other, _ in chosen):
            chosen.append((frame, name))

    rows = []
    print("frame landmark seconds pin_px_before pin_px neighbours_px_before neighbours_px far_px")
    for number, (frame, name) in enumerate([chosen[0], *chosen]):  # the first warms the worker
        pin_landmark(horse, name, frame + 1, truth[frame][name].tolist())
        start = time.perf_counter()
        api.finish(api.resolve(horse), on_stage=lambda stage: None)
        seconds = time.perf_counter() - start
        remove_correction(horse, corrections_of(horse).listed[0])
        span = range(frame - NEIGHBOURS, frame + NEIGHBOURS + 1)
        near = [each for each in span if each != frame and name in truth.get(each, ())]
        far = [each for each in (frames[0], frame - reach, frame + reach, frames[-1]) if each in before]
        far = [each for each in far if abs(each - frame) >= reach]
        after = shown(horse, [frame, *near, *far])
        figures = [
            errors(found, truth, each, name) if each else np.nan
            for each in ([frame], near)
            for found in (before, after)
        ]
        if number:
            rows.append(
                [
                    seconds,
                    *figures,
                    max((errors(after, before, far, each) for each in after[frame] if far), default=np.nan),
                ]
            )
            print(frame, name, *np.round(rows[-1], 2))
    table = np.ma.masked_invalid(rows)
    print("worst", table.max(0).round(2), "mean", table.mean(0).round(2), sep="\n")
    print(f"neighbours improved for {(table[:, 4] < table[:, 3]).sum()} of {table[:, 4].count()}")


if __name__ == "__main__":
    tyro.cli(main)
    sys.stdout.flush()
    os._exit(0)  # bpy can hang while Python shuts down
