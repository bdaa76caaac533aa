"""Cycles against our rasteriser, on a result's splats as filmed, posed, from a second camera. Run from a checkout.

    python -m hoofprint.benchmarks.cycles_agreement RESULT.hoofprint.npz [--native-python .venv-blender5/bin/python]

The scene is saved as the command line saves it, and rendered without denoising. PSNR is that of sRGB over white, on
the horse's box. Cycles averages each pixel through its filter, so the rasteriser draws four times as large and is
filtered alike. The second figure is against one plain `render`, whose blur swells the outline.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
import tyro
from scipy.signal.windows import blackmanharris

from ..core.avatar.colour import to_srgb
from ..core.avatar.light import filmed_gaussians
from ..core.body.model import posed_vertices
from ..core.raster import project
from ..core.result import Camera, Result
from ..core.result_file import load_result, save_result
from ..core.splatting import Gaussians, render
from ..training.synthetic.view import View

LOWEST_DB = {"quads": 30, "native": 27}
TURN, RISE = np.radians(50), np.radians(15)
"""From the camera that filmed the horse to the second one, around the horse."""
OVERSAMPLING, FILTER_PX = 4, 3
"""The whole span of Cycles' Blackman-Harris filter is twice its width."""
MARGIN_PX = 4


def from_second_camera(result: Result, row: int, vertices: np.ndarray, side: int) -> Result:
    """The result as a camera would see it whose picture the horse fills at this row."""
    target = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    x, y, _ = away = result.camera.T_world_camera[row, :3, 3] - target
    azimuth = np.arctan2(y, x) + TURN
    eye = target + np.linalg.norm(away) * np.r_[np.cos(RISE) * np.r_[np.cos(azimuth), np.sin(azimuth)], np.sin(RISE)]
    pose = View.aimed(eye, target, 1.0, (side, side)).T_world_camera
    reach = np.abs(project(vertices, pose, 1.0, (0, 0))[:, :2]).max(axis=0)
    focal_px, rows = (side / 2 - MARGIN_PX) / reach.max(), len(result.footage.times_s)
    width, height = (2 * (reach * focal_px + MARGIN_PX)).round().astype(int).tolist()
    return replace(
        result,
        footage=replace(result.footage, width=width, height=height, pixel_aspect=1.0),
        camera=Camera(np.full(rows, focal_px), np.tile(pose, (rows, 1, 1))),
    )


def rasterised(gaussians: Gaussians, result: Result, factor: int = 1, **options: float) -> np.ndarray:
    """Linear, premultiplied RGBA."""
    pose, size = torch.tensor(result.camera.T_world_camera[0]).float(), (result.footage.width, result.footage.height)
    colour, alpha = render(
        gaussians, pose, factor * result.camera.focal_px[0], (factor * size[0], factor * size[1]), **options
    )
    return np.dstack([colour.numpy(), alpha.numpy()])


def filtered(large: np.ndarray) -> np.ndarray:
    weights = blackmanharris(2 * FILTER_PX * OVERSAMPLING + 1)[1::2]
    blurred = cv2.sepFilter2D(large, -1, *2 * [weights / weights.sum()])
    return blurred[OVERSAMPLING // 2 :: OVERSAMPLING, OVERSAMPLING // 2 :: OVERSAMPLING]


def on_white(picture: np.ndarray) -> np.ndarray:
    alpha = picture[..., 3:].clip(0, 1)
    return to_srgb(picture[..., :3] / alpha.clip(1e-4)) / 255 * alpha + 1 - alpha


def psnr(found: np.ndarray, truth: np.ndarray) -> float:
    x, y, width, height = cv2.boundingRect((truth[..., 3] > 0.5).astype(np.uint8))
    return -10 * np.log10(np.mean((on_white(found) - on_white(truth))[y : y + height, x : x + width] ** 2))


def main(
    result_file: Path,
    /,
    native_python: Path | None = None,
    side: int = 256,
    samples: int = 256,
    sheet: Path | None = None,
) -> None:
    """Exits with 1 if a figure is too low.

    Args:
        result_file: A result with an avatar. Its pose three quarters of the way through is drawn.
        native_python: A Python with bpy 5.3 and Hoofprint, which renders native splats too.
        side: The picture's longer side in pixels.
        samples: Cycles' samples, none skipped.
        sheet: A PNG for the rasteriser's picture beside those of Cycles.
    """
    result = load_result(result_file)
    if result.avatar is None:
        sys.exit(f"{result_file} has no splats. Reconstruct the horse with an avatar.")
    row = 3 * len(result.footage.times_s) // 4
    vertices = posed_vertices(result.horse, result.motion, np.array([row]))[0]
    seen = from_second_camera(result, row, vertices, side)
    gaussians = filmed_gaussians(result.horse, result.avatar, vertices, seen.camera.T_world_camera[0, :3, 3])
    truth, plain = filtered(rasterised(gaussians, seen, OVERSAMPLING, blur_px2=0.01)), rasterised(gaussians, seen)
    print(f"{len(gaussians.means)} splats, row {row}, {truth.shape[1]}x{truth.shape[0]} px, {samples} samples")
    pictures, passed = [truth], True
    with tempfile.TemporaryDirectory() as folder:
        save_result(seen, Path(folder, "result.npz"))
        for kind, python in {"quads": sys.executable, "native": native_python}.items():
            if python:
                command = python, "-m", f"{__package__}.cycles_render", folder, kind, str(row), str(samples)
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                pictures.append(found := np.load(Path(folder, "render.npy")))
                print(f"{kind}: {psnr(found, truth):.1f} dB; {psnr(found, plain):.1f} dB against the plain render")
                passed &= psnr(found, truth) >= LOWEST_DB[kind]
    if sheet:
        cv2.imwrite(str(sheet), (255 * on_white(np.hstack(pictures))[..., ::-1]).astype(np.uint8))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    tyro.cli(main)
