"""EquineGS on VarenTex horses that it never saw: some pictures in, four other views scored. Run from a checkout."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import tyro
from safetensors.torch import load_file

from ..core.avatar.build import predict_avatar
from ..core.avatar.colour import to_srgb
from ..core.avatar.fill import filled
from ..core.avatar.fusion import Coat, fuse, merge
from ..core.avatar.light import Spots, filmed_gaussians
from ..core.avatar.prediction import colours_at
from ..core.avatar.refinement import refined
from ..core.avatar.sites import Atlas
from ..core.avatar.surface import Surface
from ..core.avatar.tiles import Tiles, tile
from ..core.avatar.views import look_at
from ..core.body.model import motion_of
from ..core.body.skeleton import FREEDOMS, Part
from ..core.equinegs.network import WEIGHTS, EquineGS
from ..core.equinegs.paint import Paint
from ..core.result import Avatar, Horse, Light
from ..core.splatting import render
from ..training.equinegs.cross_attention import CrossAttentionBlock
from ..training.equinegs.perceptual import VGGDistance
from ..training.synthetic.pictures import random_view
from ..training.synthetic.view import View
from ..training.varentex.sitting import Sitting

INPUT_PX, SCORED_PX, SUPERSAMPLING = 512, 224, 2
SCORED_TURNS = np.radians([45, 135, 225, 315])
"""From the first picture, and so midway between the four."""
EVEN_LIGHT = Light(*(np.array(each, np.float32) for each in ([0, 0, 1], [0] * 3, [1] * 3, [1] * 3, [0] * 4, [0] * 3)))


def mirrored(coat: Coat, horse: Horse, surface: Surface, tiles: Tiles) -> Avatar:
    """No network: what was seen, else its mirror image, else a smooth fill."""
    base, symmetry = (torch.from_numpy(values) for values in filled(coat, surface))
    solid, ones = torch.from_numpy(horse.part != Part.EYE).float()[:, None], torch.ones_like(base)
    paint = Paint(solid, solid * symmetry[:, None], ones, 0 * solid, base.sqrt(), ones, 0 * solid)
    atlas = Atlas(horse, int(1.4 * INPUT_PX))
    texture = atlas.picture(colours_at(atlas.sites, paint.columns, coat.detail_at(atlas.sites, horse.faces)))[..., :3]
    colours = np.pad(tiles.colours_in(texture), ((0, 0), (0, 1)), constant_values=1)
    return replace(tiles.wearing(to_srgb(texture)), splat_colours=colours, light=coat.light)


def avatars_of(sitting: Sitting, network: EquineGS, cross_attention: EquineGS | None) -> dict[str, Avatar]:
    horse, still = sitting.horse, motion_of(torch.zeros(1, len(FREEDOMS)), torch.zeros(1, 3), np.ones(1))
    surface, tiles = Surface(horse), tile(horse, still)
    views = [look_at(shot.keyframe(), horse) for shot in sitting.around(4, INPUT_PX)]
    one, four = (fuse(views[:count], horse, surface) for count in (1, 4))
    unlit = merge(one.views, EVEN_LIGHT, [Spots(views[0].normals, views[0].to_eye, views[0].clear)], surface)
    avatars = {
        "projection with mirroring": mirrored(unlit, horse, surface, tiles),
        "the same, with the light estimated": mirrored(one, horse, surface, tiles),
        "EquineGS": (predicted := predict_avatar(one, horse, surface, tiles, network)),
        "EquineGS, refined": refined(predicted, one, horse, surface),
        "EquineGS, four pictures": (predicted := predict_avatar(four, horse, surface, tiles, network)),
        "EquineGS, four pictures, refined": refined(predicted, four, horse, surface),
        "no subdivision": predict_avatar(one, horse, surface, tile(horse, still, len(horse.faces)), network),
    }
    if cross_attention:
        avatars["plain cross-attention"] = predict_avatar(one, horse, surface, tiles, cross_attention)
    return avatars


def drawn(avatar: Avatar, sitting: Sitting, view: View) -> np.ndarray:
    """As `Sitting.cut_out`."""
    gaussians = filmed_gaussians(sitting.horse, avatar, sitting.posed.surface.vertices, view.eye)
    side = SUPERSAMPLING * SCORED_PX
    colour, alpha = render(
        gaussians, torch.tensor(view.T_world_camera), SUPERSAMPLING * view.focal_px, (side, side), 0.02
    )
    return np.dstack([colour, alpha]).reshape(SCORED_PX, SUPERSAMPLING, SCORED_PX, SUPERSAMPLING, 4).mean(axis=(1, 3))


def on_white(pixels: np.ndarray) -> torch.Tensor:
    """Blended in sRGB, as score.py does."""
    alpha = pixels[..., 3:]
    return torch.tensor(to_srgb(pixels[..., :3] / (alpha + 1e-6)) / 255 * alpha + 1 - alpha).float()


def loaded(network: EquineGS, weights: Path) -> EquineGS:
    network.load_state_dict(load_file(weights))
    return network.eval()


def benchmark(horses: int = 20, first: int = 0, weights: Path = WEIGHTS, cross_attention: Path | None = None) -> None:
    """Print the mean PSNR and VGG distance of each way to build the avatar.

    Args:
        cross_attention: Weights that were trained with `--block cross-attention`.
    """
    network, distance, figures = loaded(EquineGS(), weights), VGGDistance(), defaultdict(list)
    plain = loaded(EquineGS(CrossAttentionBlock), cross_attention) if cross_attention else None
    for seed in range(first, first + horses):
        sitting = Sitting(seed)
        avatars = avatars_of(sitting, network, plain)
        for turn in SCORED_TURNS:
            view = random_view(sitting.posed, sitting.heading + turn, SCORED_PX, sitting.rng)
            truth = on_white(sitting.cut_out(view))
            true_features = distance.features_of(truth)
            for name, avatar in avatars.items():
                picture = on_white(drawn(avatar, sitting, view))
                psnr = -10 * (picture - truth).square().mean().log10()
                figures[name].append(
                    (float(psnr), float(distance.between(distance.features_of(picture), true_features)))
                )
    for name, rows in figures.items():
        psnr, perceptual = np.mean(rows, axis=0)
        print(f"{name:36} {psnr:6.2f} dB  {perceptual:.4f}")


if __name__ == "__main__":
    tyro.cli(benchmark)
