from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from studio import CHESTNUT, FOCAL_PX, SIZE, T_WORLD_CAMERA, film, turning, with_motion

from hoofprint.core.avatar import make_avatar
from hoofprint.core.avatar.colour import to_linear, to_srgb
from hoofprint.core.avatar.keyframes import KEYFRAMES, choose_keyframes, read_keyframes
from hoofprint.core.avatar.light import filmed_gaussians
from hoofprint.core.body.model import posed_vertices
from hoofprint.core.body.skeleton import Part
from hoofprint.core.errors import HoofprintError
from hoofprint.core.notices import notices_for
from hoofprint.core.raster import project, rasterise
from hoofprint.core.settings import Settings
from hoofprint.core.video import open_video

WHITE, BLACK = (235, 235, 235), (25, 25, 25)
FOLDED = {"LFLeg2.pitch": -85, "LFLeg3.pitch": 140, "RBLeg1.pitch": -50, "RBLeg3.pitch": -95, "Neck.pitch": 65}


def avatar_of(result, frames=None):
    return make_avatar(open_video(Path(result.footage.path)), result, frames)


def face_colours(horse, avatar):
    u, v = horse.face_uvs.mean(axis=1).T * len(avatar.texture)
    return avatar.texture[-1 - v.astype(int), u.astype(int)].astype(int)


def faces_of(horse, part=Part.SKIN):
    """Which faces belong to the part, and the x, y and z of every face."""
    return (horse.part[horse.faces] == part).all(axis=1), *horse.vertices[horse.faces].mean(axis=1).T


def off_hue(colours):
    """Levels of green or blue beyond the chestnut's, as grass, sky or white would add. Brightness is matched first."""
    return (colours * CHESTNUT[0] / colours[:, :1] - CHESTNUT).max(axis=1)


def stripes(x):
    return np.where(np.sin(x * 2 * np.pi / 0.24)[:, None] > 0, WHITE, BLACK)


def misfitted(result, metres):
    """Each frame's horse is off by this much, in a direction of its own."""
    turns = 2.4 * np.arange(len(result.motion.confidence)) + 1
    errors = metres * np.stack([np.cos(turns), 0 * turns, np.sin(turns)], axis=1).astype(np.float32)
    return with_motion(result, pelvis_positions=result.motion.pelvis_positions + errors)


@pytest.fixture(scope="module")
def zebra(tmp_path_factory):
    """Seen once, from its right."""
    result = film(tmp_path_factory.mktemp("zebra") / "clip", [0], lambda horse, row: stripes(horse.vertices[:, 0]))
    return replace(result, avatar=avatar_of(result))


def test_srgb_survives_linear_light():
    levels = np.arange(256, dtype=np.uint8)[None]
    assert (to_srgb(to_linear(levels)) == levels).all()
    assert to_linear(levels)[0, 128] == pytest.approx(0.2159, abs=1e-4)


@pytest.mark.parametrize("side", [-1, 1], ids=["seen", "mirrored"])
def test_markings_land_where_they_are(zebra, side):
    skin, x, y, z = faces_of(zebra.horse)
    flank = skin & (side * y > 0.2) & (z > 1.05) & (z < 1.35) & (np.abs(np.sin(x * 2 * np.pi / 0.24)) > 0.7)
    assert np.abs(face_colours(zebra.horse, zebra.avatar) - stripes(x))[flank].mean() < 25
    assert zebra.avatar.texture.shape == (2048, 2048, 3)
    assert 0.25 < zebra.avatar.coat_seen < 0.5


def test_markings_stay_sharp_when_the_fits_disagree(tmp_path):
    result = film(tmp_path / "clip", [-6, -3, 0, 2, 4, 6], lambda horse, row: stripes(horse.vertices[:, 0]))
    skin, _, y, z = faces_of(result.horse)
    colours = face_colours(result.horse, avatar_of(misfitted(result, 0.07)))[
        skin & (y < -0.2) & (z > 1.05) & (z < 1.35)
    ]
    assert np.mean((colours > 90) & (colours < 170)) < 0.2  # an average of the views would be grey
    assert 0.35 < np.mean(colours > 128) < 0.65


def test_no_grass_or_rider_gets_into_the_coat(tmp_path):
    def add_rider(picture, mask, row):
        picture[40:150, 180:205], mask[40:150, 180:205] = (30, 60, 230), False
        mask[:] = cv2.dilate(mask.view(np.uint8), np.ones((7, 7)))

    result = misfitted(film(tmp_path / "clip", [0, 20, 170], retouch=add_rider), 0.09)
    colours = face_colours(result.horse, avatar_of(result))
    coat = np.isin(result.horse.part[result.horse.faces], (Part.SKIN, Part.MANE, Part.TAIL)).all(axis=1)
    assert np.percentile(off_hue(colours[coat]), 99.8) < 40


def test_a_post_that_one_mask_missed_is_outvoted(tmp_path):
    def add_post(picture, mask, row):
        picture[:, 150 : 170 if row == 1 else 150] = WHITE

    result = film(tmp_path / "clip", [0, 1, 2, 3], retouch=add_post)
    colours = face_colours(result.horse, avatar_of(result))[faces_of(result.horse)[0]]
    assert np.percentile(off_hue(colours), 99.5) < 40


def test_a_sock_goes_round_its_own_leg_only(tmp_path):
    def paint(horse, row):
        x, y, z = horse.vertices.T
        return np.where(((x > horse.joints[0, 0] + 0.5) & (y < 0) & (z < 0.35))[:, None], WHITE, CHESTNUT)

    def add_white_fence(picture, mask, row):
        picture[100:130][~mask[100:130]] = WHITE

    result = film(tmp_path / "clip", [0], paint, add_white_fence)
    skin, x, y, z = faces_of(result.horse)
    cannons = skin & (x > result.horse.joints[0, 0] + 0.5) & (z > 0.14) & (z < 0.26)
    colours = face_colours(result.horse, avatar_of(result))
    assert np.abs(colours[cannons & (y < 0)] - WHITE).max() < 30
    assert off_hue(colours[cannons & (y > 0)]).max() < 30


def test_unseen_parts_get_plausible_colours(tmp_path):
    def show_the_barrel_only(picture, mask, row):
        mask[:115], mask[160:], mask[:, :150], mask[:, 220:] = False, False, False, False

    result = film(tmp_path / "clip", [0], retouch=show_the_barrel_only)
    avatar = avatar_of(result)
    of = {part: face_colours(result.horse, avatar)[faces_of(result.horse, part)[0]] for part in Part}
    assert avatar.coat_seen < 0.1
    assert np.abs(np.median(of[Part.SKIN], axis=0) - CHESTNUT).max() < 15
    assert np.percentile(off_hue(of[Part.SKIN]), 90) < 20
    assert any("of the coat was seen" in each for each in notices_for(replace(result, avatar=avatar), Settings()))
    assert of[Part.EYE].max() < 40
    assert np.median(off_hue(of[Part.HOOF])) > 25
    assert np.median(of[Part.TAIL] / CHESTNUT) < 0.9
    assert np.percentile(avatar.texture.max(axis=2), 0.5) > 10  # the gaps between islands are padded


@pytest.mark.parametrize("frames", [1, 7])
def test_the_avatar_is_whole_when_no_pixel_can_be_trusted(tmp_path, frames):
    result = film(tmp_path / "clip", range(frames), retouch=lambda picture, mask, row: mask.fill(False))
    avatar = avatar_of(result)
    filmed = filmed_gaussians(result.horse, avatar, result.horse.vertices, T_WORLD_CAMERA[:3, 3])
    assert avatar.coat_seen == 0
    assert all(field.isfinite().all() for field in vars(filmed).values())
    assert np.median(filmed.opacities) > 0.95
    red, green, blue = np.median(face_colours(result.horse, avatar), axis=0)
    assert 150 > red > green > blue  # a bay, and not the grass


def test_a_horse_in_the_corner_of_a_wide_lens_is_cut_out_where_its_mesh_is(tmp_path):
    result = film(tmp_path / "clip", [0])
    evidence = replace(result.evidence, crops=np.float32([[150, -40, 240]]))
    nearer = T_WORLD_CAMERA.copy()
    nearer[1, 3], result = -1.8, replace(result, evidence=evidence)
    camera = replace(result.camera, focal_px=np.float32([200]), T_world_camera=nearer[None])
    point = np.float32([[0.9, 0, 1.9]])
    picture = np.zeros((*SIZE[::-1], 3), np.uint8)
    x, y = project(point, nearer, 200, SIZE)[0, :2].round().astype(int)
    picture[y - 2 : y + 2, x - 2 : x + 2] = 255
    cv2.imwrite(str(tmp_path / "clip" / "0.png"), picture)
    (keyframe,) = read_keyframes(open_video(tmp_path / "clip"), replace(result, camera=camera), [0])
    side = len(keyframe.picture)
    found = np.argwhere(keyframe.picture[..., 0] > 127).mean(axis=0)[::-1] + 0.5
    assert found == pytest.approx(
        project(point, keyframe.T_world_camera, keyframe.focal * side, (side, side))[0, :2], abs=0.4
    )


def test_a_white_horse_keeps_dark_eyes(tmp_path):
    result = film(tmp_path / "clip", [0], lambda horse, row: WHITE)
    avatar = avatar_of(result)
    eyes = faces_of(result.horse, Part.EYE)[0][avatar.splat_faces]
    assert np.percentile(to_srgb(avatar.splat_colours[eyes, :3]), 90) < 40


def test_only_appearance_frames_give_colour(tmp_path):
    result = film(tmp_path / "clip", [0, 180], lambda horse, row: (CHESTNUT, WHITE)[row])
    colours = face_colours(result.horse, avatar_of(result, slice(0, 1)))[faces_of(result.horse)[0]]
    assert np.percentile(off_hue(colours), 99) < 30
    with pytest.raises(HoofprintError, match="clip does not show the horse in frames 1:2"):
        avatar_of(with_motion(result, confidence=np.float32([1, 0])), slice(1, 2))


def test_keyframes_favour_sure_frames_and_find_a_side_seen_briefly(zebra):
    yaws = [0] * 195 + [180] * 5
    confidence = np.tile(np.float32([1, 0.3, 0, 1]), 50)
    long = replace(
        zebra,
        evidence=replace(zebra.evidence, **{name: a.repeat(200, axis=0) for name, a in vars(zebra.evidence).items()}),
        camera=replace(zebra.camera, T_world_camera=zebra.camera.T_world_camera.repeat(200, axis=0)),
        motion=replace(turning(zebra.horse, yaws), confidence=confidence),
    )
    rows = np.array(choose_keyframes(long, list(range(200))))
    assert len(set(rows)) == KEYFRAMES
    assert (confidence[rows] == 1).all()
    assert (rows >= 195).sum() >= 2
    assert np.diff(rows).max() < 25


def test_keyframes_pass_over_frames_in_which_the_horse_is_covered(zebra):
    evidence = replace(zebra.evidence, **{name: a.repeat(96, axis=0) for name, a in vars(zebra.evidence).items()})
    evidence.hidden[::2] = evidence.masks[::2] // 2
    camera = replace(zebra.camera, T_world_camera=zebra.camera.T_world_camera.repeat(96, axis=0))
    long = replace(zebra, evidence=evidence, camera=camera, motion=turning(zebra.horse, [0] * 96))
    assert all(row % 2 for row in choose_keyframes(long, list(range(96))))


def splat_coverage(horse, avatar, vertices):
    """A plain renderer of opacity, written from the convention in `Avatar`."""
    a, b, c = corners = vertices[horse.faces[avatar.splat_faces].T]
    x, z = (axis / np.linalg.norm(axis, axis=1, keepdims=True) for axis in (b - a, np.cross(b - a, c - a)))
    frames = np.stack([x, np.cross(z, x), z], axis=2)
    centres = np.einsum("sk,ksa->sa", avatar.splat_barycentrics, corners)
    centres += np.einsum("sab,sb->sa", frames, avatar.splat_offsets)
    axes = frames @ Rotation.from_quat(avatar.splat_quats, scalar_first=True).as_matrix() * avatar.splat_scales[:, None]
    middle, *tips = (
        project(centres + step, T_WORLD_CAMERA, FOCAL_PX, SIZE)[:, :2] for step in (0, *axes.transpose(2, 0, 1))
    )
    spans = np.stack(tips, axis=2) - middle[..., None]
    precisions = np.linalg.inv(spans @ spans.transpose(0, 2, 1) + 1e-4 * np.eye(2))
    clear = np.ones(SIZE)
    for step in np.ndindex(13, 13):
        pixels = middle.astype(int) + step - 6
        offsets = pixels + 0.5 - middle
        alphas = avatar.splat_colours[:, 3] * np.exp(-np.einsum("sa,sab,sb->s", offsets, precisions, offsets) / 2)
        np.multiply.at(clear, tuple(pixels.T), 1 - alphas)
    return 1 - clear.T


@pytest.mark.parametrize("pose", [{}, FOLDED], ids=["standing", "folded"])
def test_splats_fill_the_outline_and_no_more(zebra, pose):
    horse = zebra.horse
    vertices = posed_vertices(horse, turning(horse, [35], pose), [0])[0]
    faces = rasterise(project(vertices, T_WORLD_CAMERA, FOCAL_PX, SIZE), horse.faces, *SIZE)[0]
    outline, skin = faces >= 0, horse.part[horse.faces[faces, 0]] < Part.MANE
    coverage = splat_coverage(horse, zebra.avatar, vertices)
    inside = cv2.erode(outline.view(np.uint8), np.ones((5, 5))) > 0
    assert coverage[inside & skin].min() > 0.9
    assert coverage[inside].min() > 0.5
    assert 0.98 < (coverage > 0.5).sum() / outline.sum() < 1.03


def test_splats_carry_the_coat_in_linear_light(zebra):
    horse, avatar = zebra.horse, zebra.avatar
    x, y, z = np.einsum("sk,ska->as", avatar.splat_barycentrics, horse.vertices[horse.faces[avatar.splat_faces]])
    flank = (np.abs(y) > 0.2) & (z > 1.05) & (z < 1.35) & (np.abs(np.sin(x * 2 * np.pi / 0.24)) > 0.7)
    assert len(avatar.splat_faces) == 55_000
    filmed = filmed_gaussians(horse, avatar, posed_vertices(horse, zebra.motion, [0])[0], T_WORLD_CAMERA[:3, 3])
    assert np.abs(to_srgb(filmed.colours.numpy()) - stripes(x))[flank & (y < 0)].mean() < 12
