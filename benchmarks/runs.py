"""Reconstructions that the benchmarks keep on disk, so that a change to the solver costs no pass of the network."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
import torch

from ..core.body.model import posed_vertices
from ..core.camera.path import CameraPath
from ..core.camera.solve import solve_camera
from ..core.errors import HoofprintError
from ..core.hair.fit import fit_hair
from ..core.motion.solve import solve_motion
from ..core.pipeline import reconstruct
from ..core.progress import silent
from ..core.raster import project
from ..core.result import Result
from ..core.result_file import RESULT_SUFFIX, load_result, save_result
from ..core.settings import Settings
from ..core.video import open_video

Reuse = Literal["nothing", "evidence", "results"]
Item = TypeVar("Item")
Answer = TypeVar("Answer")


def reconstructed(video: Path, settings: Settings, reuse: Reuse) -> Result | None:
    """The result is kept beside the video. None, with a message, if the clip is refused."""
    kept = video.with_suffix(RESULT_SUFFIX)
    if reuse == "results" and kept.exists():
        return load_result(kept)
    try:
        if reuse == "evidence" and kept.exists():
            result = solved_again(video, load_result(kept), settings)
        else:
            result, _ = reconstruct(video, settings)
    except HoofprintError as error:
        print(error, flush=True)
        kept.unlink(missing_ok=True)
        return None
    save_result(result, kept)
    return result


def solved_again(video: Path, result: Result, settings: Settings) -> Result:
    """The camera, the motion and the hair, from a result's evidence."""
    camera_path = camera_path_of(video, result, settings)
    horse, motion, camera = solve_motion(result.footage, result.evidence, camera_path, settings, silent)
    return fit_hair(replace(result, horse=horse, motion=motion, camera=camera), open_video(video, frames_of(result)))


def camera_path_of(video: Path, result: Result, settings: Settings) -> CameraPath:
    return solve_camera(open_video(video, frames_of(result)), result.evidence, settings.focal_mm, silent)


def pixels_of(result: Result) -> np.ndarray:
    """[frames, vertices, 2]"""
    camera, size = result.camera, (result.footage.width, result.footage.height)
    vertices = posed_vertices(result.horse, result.motion, slice(None))
    return np.stack(
        [project(*view, size)[:, :2] for view in zip(vertices, camera.T_world_camera, camera.focal_px, strict=True)]
    )


def frames_of(result: Result) -> slice:
    return slice(result.footage.first_frame, result.footage.first_frame + len(result.footage.times_s))


def in_parallel(function: Callable[[Item], Answer], items: Iterable[Item], workers: int) -> Iterator[Answer]:
    """The workers share the threads that one process would have."""
    threads = max(torch.get_num_threads() // workers, 1)
    with ProcessPoolExecutor(workers, get_context("spawn"), torch.set_num_threads, (threads,)) as pool:
        yield from pool.map(function, items)
