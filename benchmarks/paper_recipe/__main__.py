"""Time and score the paper's recipe and our solver on the same evidence and frames. Run from a checkout.

Each is timed from the evidence and the camera's path to its answer, after a short run to warm up.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ...core.animoformer.predict import guess_motion
from ...core.body.model import posed_vertices
from ...core.camera.path import CameraPath
from ...core.errors import HoofprintError
from ...core.motion.solve import solve_motion
from ...core.progress import silent
from ...core.raster import project
from ...core.result import Evidence, Footage
from ...core.result_file import load_result
from ...core.settings import Settings, parse_frames
from .recipe import post_optimise
from .scoring import score


def read_clip(path: Path, frames: slice) -> tuple[Footage, Evidence]:
    """A range of the video's frames, out of a result file."""
    result = load_result(path)
    first, count = result.footage.first_frame, len(result.footage.times_s)
    chosen = range(first + count)[frames.start or first : frames.stop]
    rows = slice(chosen.start - first, chosen.stop - first)
    if rows.start < 0 or not result.evidence.presence[rows].any():
        raise HoofprintError(f"{path} has no horse in those frames. Choose a range within {first}:{first + count}.")
    evidence = replace(result.evidence, **{k: v[rows] for k, v in vars(result.evidence).items() if v is not None})
    return replace(result.footage, first_frame=chosen.start, times_s=result.footage.times_s[rows]), evidence


def follow_camera(folder: Path, footage: Footage, evidence: Evidence) -> CameraPath:
    from ...core.camera.solve import solve_camera  # these two need PyAV, and --path does not
    from ...core.video import open_video

    frames = slice(footage.first_frame, footage.first_frame + len(footage.times_s))
    return solve_camera(open_video(folder / Path(footage.path).name, frames), evidence, None, silent)


def compare(footage: Footage, evidence: Evidence, path: CameraPath, folder: Path, device: str) -> None:
    def report(name: str, seconds: float, pixels: np.ndarray) -> None:
        figures = "".join(f"  {name} {value:.3f}" for name, value in score(pixels, footage, folder).items())
        print(f"{name:<12}{seconds:9.2f} s{figures}", flush=True)

    settings, size = Settings(device=device), (footage.width, footage.height)
    print(f"{len(footage.times_s)} frames, device {device}, {torch.get_num_threads()} CPU threads")
    solve_motion(footage, evidence, path, settings, silent)
    start = time.perf_counter()
    horse, motion, camera = solve_motion(footage, evidence, path, settings, silent)
    ours = time.perf_counter() - start
    views = zip(posed_vertices(horse, motion, slice(None)), camera.T_world_camera, camera.focal_px, strict=True)
    report("our solver", ours, np.stack([project(*view, size)[:, :2] for view in views]))

    post_optimise(footage, evidence, path, guess_motion(footage, evidence, path), device, steps=1)
    start = time.perf_counter()
    pixels = post_optimise(footage, evidence, path, guess_motion(footage, evidence, path), device)
    theirs = time.perf_counter() - start
    report("the recipe", theirs, pixels)
    print(f"The recipe takes {theirs / ours:.1f} times as long.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result", type=Path, help="a result file, for its evidence")
    parser.add_argument("set", type=Path, help="the clip's folder, with the video and labels.json")
    parser.add_argument("--frames", type=parse_frames, default=slice(None), metavar="A:B")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--save-path", type=Path, metavar="NPZ", help="only solve the camera's path, and save it")
    parser.add_argument("--path", type=Path, metavar="NPZ", help="use that saved path, and read no video")
    arguments = parser.parse_args()
    footage, evidence = read_clip(arguments.result, arguments.frames)
    if arguments.path:
        path = CameraPath(**{name: array[()] for name, array in np.load(arguments.path).items()})
        if len(path.focal_px) != len(footage.times_s):
            raise HoofprintError(f"{arguments.path} is for other frames. Save it again with the same --frames.")
    else:
        path = follow_camera(arguments.set, footage, evidence)
    if arguments.save_path:
        np.savez(arguments.save_path, **{name: value for name, value in vars(path).items() if value is not None})
    else:
        compare(footage, evidence, path, arguments.set, arguments.device)


if __name__ == "__main__":
    try:
        main()
    except HoofprintError as error:
        raise SystemExit(str(error)) from None
