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
from ...core.errors import HoofprintError
from ...core.motion.solve import solve_motion
from ...core.progress import silent
from ...core.result import Result
from ...core.result_file import load_result
from ...core.settings import Settings, parse_frames
from ..runs import camera_path_of, pixels_of
from .recipe import post_optimise
from .scoring import score


def read_clip(path: Path, frames: slice) -> Result:
    """A range of the video's frames, out of a result file."""
    result = load_result(path)
    first, count = result.footage.first_frame, len(result.footage.times_s)
    chosen = range(first + count)[frames.start or first : frames.stop]
    rows = slice(chosen.start - first, chosen.stop - first)
    if rows.start < 0 or not result.evidence.presence[rows].any():
        raise HoofprintError(f"{path} has no horse in those frames. Choose a range within {first}:{first + count}.")
    evidence = replace(result.evidence, **{k: v[rows] for k, v in vars(result.evidence).items() if v is not None})
    footage = replace(result.footage, first_frame=chosen.start, times_s=result.footage.times_s[rows])
    return replace(result, footage=footage, evidence=evidence)


def compare(clip: Result, folder: Path, device: str) -> None:
    footage, evidence, settings = clip.footage, clip.evidence, Settings(device=device)
    path = camera_path_of(folder / Path(footage.path).name, clip, settings)

    def report(name: str, seconds: float, pixels: np.ndarray) -> None:
        figures = "".join(f"  {name} {value:.3f}" for name, value in score(pixels, footage, folder).items())
        print(f"{name:<12}{seconds:9.2f} s{figures}", flush=True)

    print(f"{len(footage.times_s)} frames, device {device}, {torch.get_num_threads()} CPU threads")
    solve_motion(footage, evidence, path, settings, silent)
    start = time.perf_counter()
    horse, motion, camera = solve_motion(footage, evidence, path, settings, silent)
    ours = time.perf_counter() - start
    report("our solver", ours, pixels_of(replace(clip, horse=horse, motion=motion, camera=camera)))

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
    arguments = parser.parse_args()
    compare(read_clip(arguments.result, arguments.frames), arguments.set, arguments.device)


if __name__ == "__main__":
    try:
        main()
    except HoofprintError as error:
        raise SystemExit(str(error)) from None
