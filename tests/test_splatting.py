import sys
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import roma
import torch
from splatting_reference import pictures_and_gradients, relative_errors, render_plainly
from studio import FOCAL_PX, SIZE, T_WORLD_CAMERA, plain_horse, turning

from hoofprint.core.avatar.tiles import tile
from hoofprint.core.body.model import posed_vertices
from hoofprint.core.raster import project, rasterise
from hoofprint.core.splatting import Gaussians, backend_for, backends, posed_gaussians, render

LENS = 60.0, (75, 50)
"""No side is a whole number of tiles."""
TOLERANCE = 2e-3
"""float32 puts a few splats on the other side of a cut-off."""
POSE = roma.Rigid(roma.rotvec_to_rotmat(torch.tensor([0.4, -0.9, 0.3])), torch.tensor([1.0, -2, 0.5])).to_homogeneous()


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not (torch.cuda.is_available() and backend_for("cuda").name == "gsplat"):
        pytest.skip("needs CUDA and gsplat")
    return request.param


@pytest.fixture
def fake_gsplat(monkeypatch):
    backends._obstacle_to_gsplat.cache_clear()
    yield lambda module: monkeypatch.setitem(sys.modules, "gsplat.cuda._backend", module)
    backends._obstacle_to_gsplat.cache_clear()


def cloud(count, channels=3, scale=0.1, opacity=None):
    """Some lie behind the camera, and some far outside its view."""
    torch.manual_seed(count)
    local = torch.randn(count, 3) * torch.tensor([1.5, 1, 0]) + (torch.rand(count, 1) * 4 + 1) * torch.tensor([0, 0, 1])
    local[::10, 2] *= -1
    opacities = torch.rand(count) if opacity is None else torch.full((count,), opacity)
    scales = scale * (torch.rand(count, 3) * 2 - 1).exp()
    means = local @ POSE[:3, :3].T + POSE[:3, 3]
    return Gaussians(means, torch.randn(count, 4), scales, torch.rand(count, channels), opacities)


def balls(means, colours, opacities, radius=0.1):
    means, colours, opacities = (torch.tensor(values, dtype=torch.float32) for values in (means, colours, opacities))
    return Gaussians(means, torch.ones(len(means), 4), torch.full_like(means, radius), colours, opacities)


def assert_matches_reference(gaussians, device, *lens):
    found = pictures_and_gradients(render, gaussians.to(device), POSE, *lens)
    exact = Gaussians(**{name: tensor.double() for name, tensor in vars(gaussians).items()})
    expected = pictures_and_gradients(render_plainly, exact, POSE.double(), *lens)
    errors = relative_errors(found, expected)
    assert all(error < TOLERANCE for error in errors.values()), errors
    assert found["colour"].device.type == found["means"].device.type == device
    assert (found["colour"].cpu() - expected["colour"]).abs().max() < 1.1 / 255


@pytest.mark.parametrize(
    "gaussians",
    [
        cloud(300),
        cloud(301, channels=1),
        cloud(302, channels=7),
        cloud(400, scale=0.4, opacity=1.0),
        cloud(900, scale=0.01),
    ],
    ids=["mixed", "one channel", "seven channels", "large and opaque", "smaller than pixels"],
)
def test_values_and_gradients_match_the_reference(gaussians, device):
    assert_matches_reference(gaussians, device, *LENS)


def test_the_blur_can_be_chosen(device):
    assert_matches_reference(cloud(300, scale=0.03), device, *LENS, 0.05)


def test_a_ball_appears_where_the_mesh_rasteriser_would_put_it(device):
    centre = POSE[:3, :3] @ torch.tensor([0.7, -0.4, 3]) + POSE[:3, 3]
    alpha = render(balls([centre.tolist()], [[1]], [0.8]).to(device), POSE, *LENS)[1].cpu().numpy()
    rows, columns = np.indices(alpha.shape) + 0.5
    middle = [np.average(columns, weights=alpha), np.average(rows, weights=alpha)]
    np.testing.assert_allclose(middle, project(centre[None].numpy(), POSE.numpy(), *LENS)[0, :2], atol=0.02)


def test_the_nearer_covers_the_further_in_linear_light(device):
    gaussians = balls([[0, 0, 4], [0, 0, 2]], [[0, 8], [2, 0]], [0.5, 0.25])
    colour, alpha = render(gaussians.to(device), torch.eye(4), 60, (9, 9))
    assert colour[4, 4].tolist() == pytest.approx([2 * 0.25, 8 * 0.5 * 0.75], rel=1e-4)
    assert float(alpha[4, 4]) == pytest.approx(1 - 0.5 * 0.75, rel=1e-4)


def test_the_avatars_splats_fill_the_meshs_outline(device):
    horse = plain_horse()
    motion, texture = turning(horse, [35]), np.full((8, 8, 3), 188, np.uint8)
    vertices = posed_vertices(horse, motion, [0])[0]
    avatar = tile(horse, motion).wearing(texture)
    gaussians = posed_gaussians(horse, avatar, torch.tensor(vertices, device=device))
    colour, alpha = (
        part.cpu().numpy() for part in render(gaussians, torch.tensor(T_WORLD_CAMERA), FOCAL_PX, SIZE, 0.01)
    )
    outline = rasterise(project(vertices, T_WORLD_CAMERA, FOCAL_PX, SIZE), horse.faces, *SIZE)[0] >= 0
    np.testing.assert_allclose(colour[cv2.erode(outline.view(np.uint8), np.ones((3, 3))) > 0], 0.5, atol=0.05)
    assert 0.99 < (alpha > 0.5).sum() / outline.sum() < 1.05


def test_threads_do_not_change_the_result(monkeypatch):
    results = []
    for threads in (1, 5):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        results.append(pictures_and_gradients(render, cloud(300), POSE, *LENS))
    torch.testing.assert_close(*results, rtol=0, atol=0)


@pytest.mark.parametrize("field", ["means", "quats", "scales", "opacities"])
@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_the_cpu_leaves_out_a_gaussian_that_is_not_finite(field, value):
    gaussians = cloud(300)
    without = render(replace(gaussians, opacities=gaussians.opacities * (torch.arange(300) != 1)), POSE, *LENS)
    getattr(gaussians, field)[1] = value
    torch.testing.assert_close(render(gaussians, POSE, *LENS), without)


@pytest.mark.parametrize(
    ("module", "reason"), [(None, "is not installed"), (SimpleNamespace(_C=None), "no CUDA toolkit")]
)
def test_the_backend_says_why_gsplat_is_not_used(fake_gsplat, module, reason):
    fake_gsplat(module)
    assert backend_for("cuda").name == "numba" and reason in backend_for("cuda").description


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_tensors_go_through_the_cpu_without_gsplat(fake_gsplat):
    fake_gsplat(None)
    assert_matches_reference(cloud(300), "cuda", *LENS)


def test_nothing_in_view_gives_an_empty_picture_and_no_gradient(device):
    unseen = balls([[0, 0, -2], [0, 0, 0], [50, 0, 2], [0, 0, 2]], [[1]] * 4, [1, 1, 1, 0])
    found = pictures_and_gradients(render, unseen.to(device), torch.eye(4), *LENS)
    assert found["colour"].shape == (50, 75, 1) and not any(tensor.any() for tensor in found.values())
