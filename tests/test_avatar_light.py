from dataclasses import replace

import numpy as np
import pytest
from studio import CHESTNUT, T_WORLD_CAMERA, film, plain_horse, turning

from hoofprint.core.avatar import make_avatar
from hoofprint.core.avatar.colour import to_linear, to_srgb
from hoofprint.core.avatar.light import Spots, bumped_normals, filmed_gaussians, shade, sunlit
from hoofprint.core.avatar.surface import Surface
from hoofprint.core.body.model import posed_vertices
from hoofprint.core.body.skeleton import Part
from hoofprint.core.raster import vertex_normals
from hoofprint.core.result import Light
from hoofprint.core.video import open_video

EYE, YAWS = T_WORLD_CAMERA[:3, 3], list(range(-40, 41, 10))
SUN = Light(
    *np.float32([[0.6, -0.48, 0.64], [1.5] * 3, [0.45] * 3, [0.2] * 3]), np.float32([0.01, 0.12, 0, 0]), np.zeros(3)
)


def ribs(horse):
    x, y, z = horse.vertices.T
    return (0.006 * np.sin(x * 2 * np.pi / 0.25) * (np.abs(y) > 0.15) * (z > 0.9)).astype(np.float32)


def in_sunshine(horse, yaw):
    """[vertices, 3] sRGB of an even chestnut coat, over ribs that the mesh does not have."""
    vertices = posed_vertices(horse, turning(horse, [yaw]), [0])[0]
    normals, to_eye = vertex_normals(vertices, horse.faces), EYE - vertices
    lit, to_eye = sunlit(horse, vertices, normals, SUN.towards_sun), to_eye / np.linalg.norm(to_eye, axis=1)[:, None]
    diffuse, gloss = shade(SUN, Spots(bumped_normals(horse, vertices, normals, ribs(horse)), to_eye, lit))
    return to_srgb(0.5 * to_linear(np.uint8([CHESTNUT])) * diffuse + gloss)


@pytest.fixture(scope="module")
def sunny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sunny") / "clip"
    result = film(folder, YAWS, lambda horse, row: in_sunshine(horse, YAWS[row]))
    return replace(result, avatar=make_avatar(open_video(folder), result))


def flank_of(result):
    """Which splats lie on the side that was filmed, and a vertex beside each."""
    vertex = result.horse.faces[result.avatar.splat_faces, 0]
    x, y, z = result.horse.vertices[vertex].T
    return (result.horse.part[vertex] == Part.SKIN) & (y < -0.15) & (z > 0.95) & (x < 0.1), vertex


def test_the_trunk_shades_the_inside_of_the_legs_and_not_the_back():
    horse = plain_horse()
    normals, (x, y, z) = vertex_normals(horse.vertices, horse.faces), horse.vertices.T
    lit = sunlit(horse, horse.vertices, normals, np.float32([0, 0, 1]))
    assert lit[(normals[:, 2] > 0.8) & (z > 1.4) & (x < -0.2) & (x > -1)].all()
    assert not lit[(np.abs(y) < 0.1) & (z < 0.7) & (horse.part == Part.SKIN)].any()


def test_the_sun_is_found(sunny):
    light = sunny.avatar.light
    assert np.degrees(np.arccos(light.towards_sun @ SUN.towards_sun)) < 10
    assert light.sun[1] / light.sky[1] == pytest.approx(1.5 / 0.45, rel=0.5)


def test_the_albedo_is_even_where_the_footage_was_not(sunny):
    flank, vertex = flank_of(sunny)
    filmed = in_sunshine(sunny.horse, 0)[vertex[flank], 1]
    assert to_srgb(sunny.avatar.splat_albedos)[flank, 1].std() < 0.5 * filmed.std()


def test_as_filmed_holds_for_a_turn_that_was_not_filmed(sunny):
    (flank, vertex), horse = flank_of(sunny), sunny.horse
    posed = posed_vertices(horse, turning(horse, [-70]), [0])[0]
    shown = to_srgb(filmed_gaussians(horse, sunny.avatar, posed, EYE).colours.numpy()).astype(int)
    truth, frozen = (in_sunshine(horse, yaw)[vertex].astype(int) for yaw in (-70, 0))
    assert np.abs(shown - truth)[flank].mean() < 0.4 * np.abs(frozen - truth)[flank].mean()


def test_moving_highlights_give_away_the_ribs(sunny):
    flank, vertex = flank_of(sunny)
    fine = sunny.avatar.bumps - Surface(sunny.horse).smooth(sunny.avatar.bumps, 0.05)
    assert np.corrcoef(fine[vertex[flank]], ribs(sunny.horse)[vertex[flank]])[0, 1] > 0.5


def test_still_highlights_are_not_taken_for_bumps(tmp_path):
    result = film(tmp_path / "clip", [0] * 7, lambda horse, row: in_sunshine(horse, 0))
    assert make_avatar(open_video(tmp_path / "clip"), result).bumps is None


def test_gradients_integrate_to_their_heights():
    horse = plain_horse()
    (x, y, z), gradients = (horse.vertices / 1.6).T, np.zeros_like(horse.vertices)
    gradients[:, 0] = 40 * np.cos(40 * x)
    barrel = (horse.part == Part.SKIN) & (np.abs(y) > 0.1) & (z > 0.6) & (x < -0.05) & (x > -0.6)
    assert np.polyfit(np.sin(40 * x)[barrel], Surface(horse).integrate(gradients)[barrel], 1)[0] == pytest.approx(
        0.8, abs=0.2
    )
