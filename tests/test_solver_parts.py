"""Each fast piece of the solver against a plain one."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.optimize import lsq_linear

from hoofprint.core.body.kinematics import joint_rotations, pose_skeleton, skin
from hoofprint.core.body.skeleton import FREEDOMS, LANDMARKS, PARENTS, Part
from hoofprint.core.motion.banded import NormalEquations
from hoofprint.core.motion.estimate import ANGLES, CAMERA, PER_FRAME, Estimate
from hoofprint.core.motion.outline import CANVAS_PX, sample_outline
from hoofprint.core.motion.relief import HIGHEST_EDGES, load_relief
from hoofprint.core.motion.surface import Posed, load_surface
from hoofprint.core.motion.survey import Survey
from hoofprint.core.motion.viterbi import cheapest_path


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_skinning_matches_a_plain_loop():
    surface = load_surface()
    joints, rotations, pelvis = surface.body.joints, joint_rotations(0.4 * torch.randn(1, len(FREEDOMS))), torch.ones(3)
    transforms, expected = [], torch.zeros_like(surface.template)
    for joint, parent in enumerate(PARENTS):
        local = torch.eye(4)
        local[:3, :3], local[:3, 3] = rotations[0, joint], pelvis if parent < 0 else joints[joint] - joints[parent]
        transforms.append(T := local if parent < 0 else transforms[parent] @ local)
        expected += surface.weights[:, joint, None] * ((surface.template - joints[joint]) @ T[:3, :3].T + T[:3, 3])
    posed = skin(pose_skeleton(joints, rotations, pelvis[None]), surface.template, surface.weights)
    torch.testing.assert_close(posed[0], expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("height", [-HIGHEST_EDGES / 2, HIGHEST_EDGES / 2])
def test_relief_turns_hardly_any_skin_over(height):
    body, relief = load_surface().body, load_relief()
    carved = relief.carved(relief.flat() + height).template
    faces = body.faces[body.part[body.faces[:, 0]] == Part.SKIN].T
    before, after = (torch.linalg.cross(b - a, c - a) for a, b, c in (body.template[faces], carved[faces]))
    assert (carved - body.template).norm(dim=1).max() > 0.01
    assert before.norm(dim=1)[(before * after).sum(1) < 0].sum() < 0.005 * before.norm(dim=1).sum()


def test_pixel_jacobians_match_finite_differences():
    surface, values = load_surface(), torch.zeros(1, PER_FRAME)
    values[:, ANGLES], values[:, CAMERA] = 0.2 * torch.randn(len(FREEDOMS)), torch.tensor([0.3, -4, 0.5])
    level = torch.tensor([[[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]])
    shape, focal_px = torch.randn(len(surface.body.shape_names)), torch.full((1, 1, 1), 500.0)
    survey = Survey(focal_px, level, *0.3 * torch.randn(3, 1, 3))
    estimate = Estimate(values, torch.zeros(1, 4), shape, 0.8, 1.0, survey)
    indices, normals = surface.landmarks, torch.randn(1, len(LANDMARKS), 2)

    def along_normals(step):
        own, (travel, zoom) = values + step[:PER_FRAME], step[-2:].tolist()
        moved = replace(estimate, values=own, shape=shape + step[PER_FRAME:-2], travel=0.8 + travel, zoom=1 + zoom)
        posed = Posed(surface, moved)
        return (posed.pixels(posed.points(indices)) * normals).sum(2)[0]

    posed = Posed(surface, estimate)
    jacobian = posed.pixel_jacobian(indices, posed.points(indices), normals)[0]
    steps = 0.01 * torch.eye(jacobian.shape[1])
    expected = torch.stack([(along_normals(step) - along_normals(-step)) / 0.02 for step in steps], dim=1)
    one_bone = surface.weights[indices].amax(1) > 0.999
    assert one_bone.sum() >= 4
    torch.testing.assert_close(jacobian[one_bone], expected[one_bone], atol=0.1, rtol=1e-3)
    assert (jacobian - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize(("frames", "least"), [(3, -np.inf), (7, -np.inf), (7, 0.5)])
def test_the_banded_solve_matches_dense_least_squares(frames, least):
    own, shared = 4, 2
    jacobian, residuals, weights = torch.randn(frames, 9, own + shared), torch.randn(frames, 9), torch.rand(frames, 9)
    moving, positions, holds = torch.randn(frames, 2, own), torch.randn(frames, 2), torch.rand(frames - 1, 2)
    values, stencil, stiffness = torch.randn(frames, own), torch.randn(frames - 2, 3), torch.rand(frames - 2, own)

    def all_residuals(unknowns):
        steps, common = unknowns[:-shared].view(frames, own), unknowns[-shared:]
        single = (jacobian @ torch.cat([steps, common.expand(frames, -1)], 1)[..., None])[..., 0] + residuals
        changes = (positions + (moving @ steps[..., None])[..., 0]).diff(dim=0)
        bends = ((values + steps).unfold(0, 3, 1) * stencil[:, None]).sum(2)
        terms = (single, weights), (changes, holds), (bends, stiffness)
        return torch.cat([(term * weight.sqrt()).flatten() for term, weight in terms])

    zero = torch.zeros(frames * own + shared)
    dense = torch.autograd.functional.jacobian(all_residuals, zero)
    lowest = np.r_[np.full(len(zero) - 1, -np.inf), least]
    expected = lsq_linear(dense.double(), -all_residuals(zero).double(), (lowest, np.inf), "bvls").x
    equations = NormalEquations(frames, own, shared)
    equations.add(slice(None), jacobian, residuals, weights)
    equations.add_changes(moving, positions, holds)
    equations.add_differences(values, stencil, stiffness)
    steps, common = equations.solve(torch.tensor([[-np.inf, least], [np.inf, np.inf]]))
    np.testing.assert_allclose(torch.cat([steps.flatten(), common]), expected, atol=1e-4)


def test_the_cheapest_path_beats_every_other():
    rng = np.random.default_rng(0)
    costs, steps = rng.random((5, 3)), rng.random((5, 3, 3))

    def total(path):
        return costs[range(5), path].sum() + steps[range(1, 5), path[:-1], path[1:]].sum()

    assert tuple(cheapest_path(costs, steps.__getitem__)) == min(np.ndindex(*[3] * 5), key=total)


def test_outline_normals_point_out_of_the_horse_also_in_a_hole():
    radii = np.hypot(*(np.indices((CANVAS_PX, CANVAS_PX)) + 0.5 - CANVAS_PX / 2)) / CANVAS_PX
    samples = sample_outline(255 * ((radii > 0.2) & (radii < 0.4)).astype(np.uint8))
    offsets = samples[:, :2] - 0.5
    distances = np.linalg.norm(offsets, axis=1)
    outwards = (offsets * samples[:, 2:4]).sum(1) / distances
    assert outwards[distances > 0.3].min() > 0.95
    assert outwards[distances < 0.3].max() < -0.95
