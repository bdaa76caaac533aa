import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from hoofprint.benchmarks.varentex import SCORED_PX, drawn, mirrored, on_white
from hoofprint.core.avatar.build import predict_avatar
from hoofprint.core.avatar.fusion import fuse
from hoofprint.core.avatar.refinement import refined
from hoofprint.core.avatar.views import look_at
from hoofprint.core.equinegs.network import EquineGS, load_equinegs
from hoofprint.training.equinegs.examples import example_of, template
from hoofprint.training.equinegs.losses import WEIGHTS, losses
from hoofprint.training.synthetic.pictures import random_view
from hoofprint.training.varentex.__main__ import write
from hoofprint.training.varentex.sitting import Sitting


def test_varentex_is_seeded_and_its_maps_fit_its_pictures(tmp_path):
    for name, seed in (("a", 3), ("b", 3), ("b", 4)):
        write(tmp_path / name, horses=1, views=2, side=128, seed=seed)
    first, again, other = (tmp_path / name for name in ("a/000003", "b/000003", "b/000004"))
    assert (first / "1.png").read_bytes() == (again / "1.png").read_bytes() != (other / "1.png").read_bytes()
    assert len(json.loads((first / "labels.json").read_text())["cameras"]) == 2
    normals, coordinates = (cv2.imread(str(first / f"0.{name}.png"), -1) for name in ("normals", "coordinates"))
    horse = normals[..., 3] == 255
    assert (normals[horse, 0] < 128).mean() > 0.9  # they face the camera
    heights = coordinates[horse, 0] / 85 - 1.5
    assert heights.min() < 0.1 and 1 < heights.max() < 1.4


def test_some_horses_wear_a_lifted_coat(tmp_path):
    np.save(tmp_path / "blue.npy", np.tile(np.float16([0.02, 0.02, 0.6]), (len(template()[0].vertices), 1)))
    sitting = next(each for seed in range(40) if (each := Sitting(seed, [tmp_path / "blue.npy"])).lifted)
    (shot,) = sitting.around(1, 96)
    red, _, blue = np.median(shot.image[shot.mask > 0.9], axis=0)
    assert blue > 1.5 * red


def test_every_weight_learns_and_the_loss_falls():
    example = {name: each.float() if each.is_floating_point() else each for name, each in example_of(7).items()}
    torch.manual_seed(0)
    network, totals = EquineGS(), []
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    for _ in range(8):
        torch.manual_seed(0)
        terms = losses(network, example, 0, lambda picture, truth: (picture - truth).square().mean())
        totals.append(sum(weight * terms[name] for name, weight in WEIGHTS.items()))
        optimiser.zero_grad()
        totals[-1].backward()
        optimiser.step()
    idle = {name for name, weight in network.named_parameters() if weight.grad is None or not weight.grad.any()}
    assert all(name.startswith(("blocks.2.image.mlp", "blocks.2.image.projection")) for name in idle)
    assert totals[-1] < 0.95 * totals[0]


def test_the_shipped_network_beats_mirroring_on_new_horses():
    (_, surface, tiles, _), gains = template(), []
    for seed in range(900, 904):
        sitting = Sitting(seed)
        coat = fuse([look_at(sitting.around(1)[0].keyframe(), sitting.horse)], sitting.horse, surface)
        ours = predict_avatar(coat, sitting.horse, surface, tiles, load_equinegs("cpu"))
        plain = mirrored(coat, sitting.horse, surface, tiles)
        view = random_view(sitting.posed, sitting.heading + 2.5, SCORED_PX, sitting.rng)
        truth = on_white(sitting.cut_out(view))
        errors = [(on_white(drawn(avatar, sitting, view)) - truth).square().mean() for avatar in (plain, ours)]
        gains.append(10 * np.log10(float(errors[0] / errors[1])))
    assert np.mean(gains) > 0.5


@pytest.mark.parametrize("growth", [-2, 2], ids=["thinner", "fatter"])
def test_refinement_moves_the_outline_towards_the_mask(growth):
    sitting, (_, surface, tiles, _) = Sitting(901), template()
    keyframe, horse = sitting.around(1)[0].keyframe(), sitting.horse
    mask = (cv2.dilate if growth > 0 else cv2.erode)(keyframe.mask, np.ones((5, 5)))
    coat = fuse([look_at(replace(keyframe, mask=mask), horse)], horse, surface)
    before = tiles.wearing(np.full((4, 4, 3), 128, np.uint8))
    lifts = (refined(before, coat, horse, surface).splat_offsets - before.splat_offsets)[:, 2] * np.sign(growth)
    assert lifts.max() > 0.002 and lifts.min() > -0.001
