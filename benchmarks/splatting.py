"""Forward and backward time of each rasteriser, for the avatar's 55,000 Gaussians at 512 px. Run from a checkout.

The reference draws the same whole picture. It is affordable because each of its blocks takes only the Gaussians nearby.
"""

import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ..core.avatar.tiles import tile
from ..core.body.model import load_body, motion_of
from ..core.body.skeleton import FREEDOMS
from ..core.splatting import Gaussians, backend_for, posed_gaussians, render
from ..tests.splatting_reference import pictures_and_gradients, relative_errors, render_plainly
from ..training.synthetic.view import View

SIZE, FOCAL_PX, EYE = (512, 512), 1100.0, np.array([1.5, -6, 1.6])


def horse_in_view() -> tuple[Gaussians, Tensor]:
    """Our horse in a coat of random colours, and a camera whose picture it spans."""
    body = load_body()
    horse = body.horse(torch.zeros(len(body.shape_names)), 1.6)
    texture = np.random.default_rng(0).integers(256, size=(256, 256, 3), dtype=np.uint8)
    standing = motion_of(torch.zeros(1, len(FREEDOMS)), torch.tensor(horse.joints[:1]), np.ones(1))
    avatar = tile(horse, standing).wearing(texture)
    view = View.aimed(EYE, (horse.vertices.min(axis=0) + horse.vertices.max(axis=0)) / 2, FOCAL_PX, SIZE)
    return posed_gaussians(horse, avatar, torch.tensor(horse.vertices)), torch.tensor(view.T_world_camera).float()


def timed(renderer: Callable, gaussians: Gaussians, pose: Tensor, runs: int) -> tuple[float, dict[str, Tensor]]:
    """The median seconds after one run to warm up, and the outcome."""
    seconds, outcome = [], {}
    for _ in range(1 + runs):
        start = time.perf_counter()
        outcome = pictures_and_gradients(renderer, gaussians, pose, FOCAL_PX, SIZE)
        if gaussians.means.is_cuda:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:]), outcome


def main() -> None:
    gaussians, pose = horse_in_view()
    print(f"{len(gaussians.means)} Gaussians, {SIZE[0]} px, {torch.get_num_threads()} CPU threads")
    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        scene = gaussians.to(device), pose.to(device)
        plain_seconds, expected = timed(render_plainly, *scene, runs=3)
        seconds, found = timed(render, *scene, runs=21)
        errors = relative_errors(found, expected)
        print(f"reference on {device}: {1000 * plain_seconds:.0f} ms")
        print(f"{backend_for(device).description}: {1000 * seconds:.2f} ms, {plain_seconds / seconds:.1f}x")
        print("  relative errors:", ", ".join(f"{name} {error:.0e}" for name, error in errors.items()))


if __name__ == "__main__":
    main()
