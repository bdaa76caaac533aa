import json
from collections import defaultdict

import cv2
import numpy as np
import pytest
import torch
from studio import FOCAL_PX, SIZE, T_WORLD_CAMERA, film

from hoofprint.benchmarks.paper_recipe import silhouette
from hoofprint.benchmarks.paper_recipe.recipe import post_optimise
from hoofprint.benchmarks.paper_recipe.scoring import score
from hoofprint.core.animoformer.predict import Guess, level_axes
from hoofprint.core.body.model import posed_vertices
from hoofprint.core.body.skeleton import FREEDOMS, PUBLIC_LANDMARKS
from hoofprint.core.camera.path import CameraPath
from hoofprint.core.raster import project, rasterise

CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def every_face_at_every_pixel(pixels, faces):
    centres = torch.cartesian_prod(*[torch.arange(256) + 0.5] * 2).flip(1)[:, None, None]
    starts = pixels[faces]
    edges, offsets = starts.roll(-1, 1) - starts, centres - starts
    along = ((offsets * edges).sum(3) / edges.square().sum(2)).clamp(0, 1)
    squared = (offsets - along[..., None] * edges).square().sum(3).amin(2) / 128**2
    inside = (edges[..., 0] * offsets[..., 1] - edges[..., 1] * offsets[..., 0]).sign().sum(2).abs() == 3
    covers = torch.sigmoid(torch.where(inside, squared, -squared) / 1e-4)
    return 1 - (1 - covers * (covers > 1e-4)).prod(1).view(256, 256)


@pytest.mark.parametrize(
    ("draw", "device"),
    [
        (silhouette.soft_silhouettes, "cpu"),
        (silhouette.by_tensors, "cpu"),
        pytest.param(silhouette.soft_silhouettes, "cuda", marks=CUDA),
    ],
    ids=["kernels", "tensors", "cuda"],
)
def test_silhouettes_and_their_gradients_match_the_definition(draw, device):
    torch.manual_seed(0)
    pixels = (torch.tensor([[[10, 5]], [[240, 120]]]) + 15 * torch.randn(2, 12, 2)).requires_grad_()
    faces, weights = (torch.arange(10)[:, None] + torch.arange(3)), torch.randn(2, 256, 256)
    found = draw(pixels.to(device), faces.to(device)).cpu()
    expected = torch.stack([every_face_at_every_pixel(frame, faces) for frame in pixels])
    torch.testing.assert_close(found, expected, atol=2e-4, rtol=0)
    gradients = (torch.autograd.grad(picture, pixels, weights)[0] for picture in (found, expected))
    torch.testing.assert_close(*gradients, atol=5e-3, rtol=1e-3)


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    """A striding horse, its true vertices in pixels, and labels."""
    folder = tmp_path_factory.mktemp("recipe") / "take"
    result = film(folder, [30, 33])
    vertices = posed_vertices(result.horse, result.motion, slice(None))
    points = np.stack([project(frame, T_WORLD_CAMERA, FOCAL_PX, SIZE) for frame in vertices])
    cv2.imwrite(str(folder / "mask.png"), (rasterise(points[1], result.horse.faces, *SIZE)[0] >= 0) * np.uint8(255))
    labels = dict(zip(PUBLIC_LANDMARKS, result.evidence.landmarks[1].tolist(), strict=False))
    items = [{"frame": 1, "points": labels, "mask": "mask.png"}, {"frame": 2, "points": labels}]
    (folder / "labels.json").write_text(json.dumps({"items": items}))
    return result, points[..., :2], folder


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=CUDA)])
def test_the_recipe_moves_a_standing_guess_into_the_stride(take, device):
    result, _, folder = take
    to_camera = torch.tensor(T_WORLD_CAMERA[:3, :3])
    pelvis = (torch.tensor(result.motion.pelvis_positions) - torch.tensor(T_WORLD_CAMERA[:3, 3])) @ to_camera / 1.6
    ups, yaws = to_camera[2].expand(2, 3), torch.tensor([30.0, 33]).deg2rad()
    right = level_axes(ups, pelvis)[..., 0] @ to_camera.T
    known = {"pose": torch.zeros(2, len(FREEDOMS) - 1), "headings": yaws - right[:, 1].asin(), "shape": torch.zeros(28)}
    guess = Guess(
        **dict.fromkeys(Guess.__annotations__, torch.zeros(2)) | known | {"ups": ups, "pelvis_in_camera": pelvis}
    )
    clip = result.footage, result.evidence, CameraPath.still(2, FOCAL_PX, True), guess, device
    before, after = (post_optimise(*clip, steps=steps) for steps in (0, 30))
    withers = result.horse.landmark_vertices[PUBLIC_LANDMARKS.index("withers")]
    np.testing.assert_allclose(before[:, withers].mean(1), result.evidence.landmarks[:, 2], atol=4)
    before, after = (score(pixels, result.footage, folder) for pixels in (before, after))
    assert before["pck05"] < 70 and after["pck05"] > 95 and after["iou"] > before["iou"] + 0.05


def test_the_figures_are_the_scorers(take):
    pytest.importorskip("bpy")
    from hoofprint.benchmarks.score import score_points

    result, truth, folder = take
    assert score(truth, result.footage, folder) == pytest.approx({"pck05": 100, "iou": 1}, abs=0.02)
    stretched, figures = truth * [1.06, 1], defaultdict(list)
    found = dict(zip(PUBLIC_LANDMARKS, stretched[1, result.horse.landmark_vertices].mean(1), strict=True))
    score_points(json.loads((folder / "labels.json").read_text())["items"][0], found, figures)
    assert 0 < figures["pck05"][0] == score(stretched, result.footage, folder)["pck05"] < 100
