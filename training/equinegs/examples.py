"""What the avatar's own steps make of a VarenTex sitting, beside the truth from other sides."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
import tyro
from safetensors.torch import save_file
from torch import Tensor

from ...core.avatar.colour import to_linear
from ...core.avatar.fusion import Coat, fuse
from ...core.avatar.light import Spots, shade, sunlit
from ...core.avatar.prediction import inputs_of
from ...core.avatar.sites import Sites
from ...core.avatar.surface import Surface
from ...core.avatar.tiles import Tiles, tile
from ...core.avatar.views import look_at
from ...core.body.model import load_body, motion_of
from ...core.body.skeleton import FREEDOMS
from ...core.result import Horse
from ..synthetic.light import direction
from ..synthetic.surfaces import unit
from ..synthetic.view import View
from ..varentex.sitting import Sitting

FIRST_SEED = 1_000_000
"""Lower seeds are for the benchmark."""
PICTURE_COUNTS = (1, 1, 1, 1, 1, 2, 3, 4)
SAMPLES, SUPERVISING_VIEWS = 9000, 4
CLOSE_UPS, CLOSE_UP_PX, CLOSE_UP_DISTANCE = 3, 112, 6.0
CLOSE_UP_WIDTHS = (0.25, 0.55)
"""In withers heights. Close-ups show a splat at the size that users see it, for a fraction of a picture's cost."""


@cache
def template() -> tuple[Horse, Surface, Tiles, Sites]:
    """Every example shares the mean horse's splats."""
    body = load_body()
    horse = body.horse(torch.zeros(len(body.shape_names)), 1.0)
    tiles = tile(horse, motion_of(torch.zeros(1, len(FREEDOMS)), torch.zeros(1, 3), np.ones(1)))
    return horse, Surface(horse), tiles, Sites.on(horse, tiles.faces, tiles.barycentrics)


def example_of(seed: int, lifted: Sequence[Path] = ()) -> dict[str, Tensor]:
    """`inputs.*`, the splats' `detail`, a `spread.*` sample of them all round, and each `close_up_N.*`."""
    sitting, (_, surface, _, sites) = Sitting(seed, lifted), template()
    rng, horse, posed = sitting.rng, sitting.horse, sitting.posed.surface
    count = int(rng.choice(PICTURE_COUNTS))
    shots = sitting.around(count) if count > 1 and rng.random() < 0.5 else sitting.filmed(count)
    coat = fuse([look_at(shot.keyframe(rng), horse) for shot in shots], horse, surface, align=False)
    detail, lit = (
        coat.detail_at(sites, horse.faces),
        sunlit(horse, posed.vertices, posed.normals, coat.light.towards_sun),
    )
    groups = {"spread": _spread(sitting, coat, lit, detail)}
    groups |= {f"close_up_{index}": _close_up(sitting, coat, lit) for index in range(CLOSE_UPS)}
    arrays = {f"{group}.{name}": array for group, members in groups.items() for name, array in members.items()}
    tensors = {name: torch.from_numpy(array) for name, array in (arrays | {"detail": detail}).items()}
    tensors |= {f"inputs.{name}": tensor for name, tensor in inputs_of(coat, horse, surface)._asdict().items()}
    exact = {"vertices": torch.from_numpy(posed.vertices), "lifted": torch.tensor(sitting.lifted)}
    return exact | {name: _compact(tensor) for name, tensor in tensors.items()}


def _compact(tensor: Tensor) -> Tensor:
    """Cameras, which come as doubles, stay exact."""
    return tensor.to(
        {torch.float32: torch.float16, torch.int64: torch.int32}.get(tensor.dtype, tensor.dtype)
    ).contiguous()


def _shading(sitting: Sitting, coat: Coat, lit: np.ndarray, eye: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """[chosen, 6] By the light that was estimated, as the product has no other."""
    posed = sitting.posed.surface
    at_vertices = np.hstack(shade(coat.light, Spots(posed.normals, unit(eye - posed.vertices).astype(np.float32), lit)))
    return template()[3].interpolation[chosen] @ at_vertices


def _spread(sitting: Sitting, coat: Coat, lit: np.ndarray, detail: np.ndarray) -> dict[str, np.ndarray]:
    """Each splat as the supervising camera that faces it best would see it."""
    rng, posed, (_, _, tiles, sites) = sitting.rng, sitting.posed.surface, template()
    chosen = rng.choice(len(tiles.faces), SAMPLES, replace=False)
    azimuths = rng.uniform(0, 2 * np.pi) + 2 * np.pi * np.arange(SUPERVISING_VIEWS) / SUPERVISING_VIEWS
    directions = direction(azimuths, rng.uniform(-0.1, 0.5, SUPERVISING_VIEWS))
    best = (sites.interpolation[chosen] @ posed.normals @ directions.T).argmax(axis=1)
    radiance, shading = np.zeros((SAMPLES, 3), np.float32), np.zeros((SAMPLES, 6), np.float32)
    for index, eye in enumerate(posed.vertices.mean(axis=0) + CLOSE_UP_DISTANCE * directions):
        some = chosen[best == index]
        radiance[best == index] = sitting.bare.radiance_at(tiles.faces[some], tiles.barycentrics[some], eye)
        shading[best == index] = _shading(sitting, coat, lit, eye, some)
    # No picture tells a dark coat from a dim light, so the albedo takes the scale of what was seen.
    albedo, seen = sitting.bare.albedo_at(tiles.faces[chosen], tiles.barycentrics[chosen]), detail[chosen]
    scale = (np.sqrt(seen[:, :3] * seen[:, 3:]).sum(axis=0) / ((seen[:, 3:] * np.sqrt(albedo)).sum(axis=0) + 1e-6)) ** 2
    filmed = to_linear(sitting.developed(radiance[None]))[0]
    return {"splats": chosen, "shading": shading, "filmed": filmed, "albedo": albedo * scale}


def _close_up(sitting: Sitting, coat: Coat, lit: np.ndarray) -> dict[str, np.ndarray]:
    rng, centres = sitting.rng, template()[3].interpolation @ sitting.posed.surface.vertices
    target = centres[rng.integers(len(centres))].astype(float)
    eye = target + CLOSE_UP_DISTANCE * direction(rng.uniform(0, 2 * np.pi), rng.uniform(-0.1, 0.6))
    focal_px = CLOSE_UP_PX * CLOSE_UP_DISTANCE / rng.uniform(*CLOSE_UP_WIDTHS)
    view = View.aimed(eye, target, focal_px, (CLOSE_UP_PX, CLOSE_UP_PX))
    chosen = np.flatnonzero((np.abs(view.project(centres)[:, :2] / CLOSE_UP_PX - 0.5) < 0.58).all(axis=1))
    return {
        "splats": chosen,
        "shading": _shading(sitting, coat, lit, eye, chosen),
        "filmed": sitting.cut_out(view),
        "T_world_camera": view.T_world_camera,
        "focal_px": np.array([view.focal_px]),
    }


def write_examples(work: Path, /, first: int = 0, count: int = 1500) -> None:
    """Write WORK/examples/N.safetensors, skipping those that exist. Some horses wear the coats in WORK/coats."""
    (work / "examples").mkdir(parents=True, exist_ok=True)
    lifted = sorted(work.glob("coats/*.npy"))
    for number in range(first, first + count):
        if not (path := work / "examples" / f"{number:05}.safetensors").exists():
            save_file(example_of(FIRST_SEED + number, lifted), path.with_suffix(".draft"))
            path.with_suffix(".draft").replace(path)


if __name__ == "__main__":
    tyro.cli(write_examples)
