"""The rasteriser's entry point, and the choice of what runs it."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module

import torch
from torch import Tensor

from .blending import blend
from .gaussians import Gaussians
from .projection import NEAREST_DEPTH, project


@dataclass(frozen=True)
class Backend:
    name: str
    """"gsplat" or "numba"."""
    description: str
    """What runs where, and why, for a log."""


def backend_for(device: torch.device | str) -> Backend:
    """What `render` uses for tensors on this device. The first call for CUDA compiles gsplat, which takes minutes."""
    if torch.device(device).type != "cuda":
        return Backend("numba", "numba on the CPU")
    if obstacle := _obstacle_to_gsplat():
        return Backend("numba", f"numba on the CPU, because {obstacle}")
    return Backend("gsplat", "gsplat on CUDA")


def render(
    gaussians: Gaussians, T_world_camera: Tensor, focal_px: float, size: tuple[int, int], blur_px2: float = 0.3
) -> tuple[Tensor, Tensor]:
    """[height, width, channels] premultiplied colour and [height, width] alpha, on the Gaussians' device.

    The camera is a `result.Camera`, and `size` is width and height. `blur_px2` is added to each footprint's variance,
    so that none falls between pixels. Gradients reach all of `gaussians`, and the camera's pose.
    """
    device = gaussians.means.device
    T_camera_world = torch.linalg.inv(T_world_camera).to(gaussians.means)
    if backend_for(device).name == "gsplat":
        return _render_with_gsplat(gaussians, T_camera_world, float(focal_px), size, blur_px2)
    gaussians = gaussians.to("cpu")
    footprints, depths = project(gaussians, T_camera_world.cpu(), float(focal_px), size, blur_px2)
    colour, alpha = blend(footprints, gaussians.colours, depths, size)
    return colour.to(device), alpha.to(device)


@cache
def _obstacle_to_gsplat() -> str | None:
    try:
        kernels = import_module("gsplat.cuda._backend")._C
    except ModuleNotFoundError as error:
        return f"{error.name} is not installed"
    except (ImportError, OSError, RuntimeError) as error:
        return f"gsplat did not compile: {str(error).partition(chr(10))[0][:200]}"
    return None if kernels else "gsplat found no CUDA toolkit to compile with"


def _render_with_gsplat(
    gaussians: Gaussians, T_camera_world: Tensor, focal_px: float, size: tuple[int, int], blur_px2: float
) -> tuple[Tensor, Tensor]:
    width, height = size
    intrinsics = T_camera_world.new_tensor([[focal_px, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]])
    colours, alphas, _ = import_module("gsplat").rasterization(
        means=gaussians.means,
        quats=gaussians.quats,
        scales=gaussians.scales,
        opacities=gaussians.opacities,
        colors=gaussians.colours,
        viewmats=T_camera_world[None],
        Ks=intrinsics[None],
        width=width,
        height=height,
        near_plane=NEAREST_DEPTH,
        eps2d=blur_px2,
        packed=False,  # packing pays only where most Gaussians are out of view
    )
    return colours[0], alphas[0, ..., 0]
