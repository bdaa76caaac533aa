"""The hair's physics, and its fit to footage whose true hair is known."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from scipy.spatial import KDTree
from studio import CHESTNUT, FOCAL_PX, GRASS, T_WORLD_CAMERA, plain_horse, turning
from varen_files import write_current

from hoofprint.core.body.model import load_body, motion_of, posed_skeleton, posed_vertices
from hoofprint.core.body.skeleton import FREEDOM_INDEX, FREEDOMS, LANDMARKS, Part
from hoofprint.core.hair.fit import fit_hair
from hoofprint.core.hair.rigging import MANE, TAIL, locks_of, rig_hair
from hoofprint.core.hair.swing import swing, unit
from hoofprint.core.raster import project, rasterise, vertex_normals
from hoofprint.core.result import Camera, Evidence, Result
from hoofprint.core.varen import load_varen
from hoofprint.core.varen.body import body_of
from hoofprint.core.video import open_video

GRAZING = {"Neck.pitch": 60, "Neck1.pitch": 20, "Head.pitch": -45}
CARRIED = {"Tail1.pitch": 35, "Tail2.pitch": 10}
FRAMES, SIZE, CROP = 24, (520, 300), (10, -80, 460)


def styled(**shape):
    body = load_body()
    return body.horse(torch.tensor([shape.get(name, 0.0) for name in body.shape_names]), 1.6)


def moving(horse, xs, pose=None, sink=0.0):
    angles = torch.zeros(len(xs), len(FREEDOMS))
    for name, degrees in (pose or {}).items():
        angles[:, FREEDOM_INDEX[name]] = np.radians(degrees)
    positions = horse.joints[0] + np.outer(xs, [1, 0, 0]) - [0, 0, sink]
    return motion_of(angles, torch.tensor(positions), np.ones(len(xs), np.float32))


def swung(horse, motion, fps=30):
    """[frames, vertices, 3] as seen by one who travels with the horse."""
    horse, Ts = replace(horse, hair=rig_hair(horse)), posed_skeleton(horse, motion, slice(None)).Ts_world_rest.numpy()
    quats, shifts = swing(horse.hair.strands, Ts, np.arange(len(Ts)) / fps)
    vertices = posed_vertices(horse, replace(motion, hair_quats=quats, hair_shifts=shifts), slice(None))
    return vertices - ((motion.pelvis_positions - horse.joints[0]) * [1, 1, 0])[:, None]


def tail_tip(horse):
    return np.where(horse.part == Part.TAIL, horse.vertices[:, 2], np.inf).argmin()


def depths_in_skin(horse, vertices, chosen):
    skin = np.flatnonzero((horse.part == Part.SKIN) & (horse.vertices[:, 0] > horse.joints[31, 0] + 0.02))
    nearest = skin[KDTree(vertices[skin]).query(vertices[chosen])[1]]
    return ((vertices[nearest] - vertices[chosen]) * vertex_normals(vertices, horse.faces)[nearest]).sum(1)


@pytest.mark.parametrize("shape", [{}, {"mane_erectness": 6.0, "tail_length": -6.0}, {"mane_length": -4.0}])
def test_the_hair_of_a_standing_horse_stays_as_it_was_sculpted(shape):
    horse = styled(**shape)
    vertices = swung(horse, moving(horse, np.zeros(20)))
    assert np.linalg.norm(vertices[-1] - horse.vertices, axis=1).max() < 0.08
    assert np.abs(vertices[-1] - vertices[-2]).max() < 0.002


def test_a_sudden_stop_throws_the_tail_against_the_quarters_at_any_frame_rate():
    horse = plain_horse()
    slow, fast = (swung(horse, moving(horse, 7 * np.minimum(np.arange(2 * n) / n, 0.25)), n) for n in (12, 48))
    behind = horse.vertices[tail_tip(horse), 0] - fast[:, tail_tip(horse), 0]
    assert behind[0] > 0.4 and behind.min() < -0.02 and abs(behind[-1]) < 0.08
    assert np.abs(slow - fast[::4]).max() < 0.02
    loose = np.flatnonzero((horse.part == Part.TAIL) & (horse.vertices[:, 2] < 1))
    assert max((depths_in_skin(horse, frame, loose) > 0.03).mean() for frame in fast[12:48:3]) < 0.05


def test_a_cycle_that_starts_again_does_not_whip_the_hair():
    horse, xs = plain_horse(), np.arange(30) / 6
    assert np.abs(swung(horse, moving(horse, xs % 3)) - swung(horse, moving(horse, xs))).max() < 1e-3


def test_a_long_tail_lies_on_the_floor():
    horse = styled(tail_length=4.0)
    motion, tail = moving(horse, [0], sink=0.4), horse.part == Part.TAIL
    assert posed_vertices(horse, motion, [0])[0, tail, 2].min() < -0.3
    assert swung(horse, motion)[0, tail, 2].min() > -0.03


def test_the_mane_hangs_down_from_a_lowered_neck():
    horse = plain_horse()
    motion, locks = moving(horse, [0], GRAZING), locks_of(horse, Part.MANE)[:, 10:30].reshape(-1, 16)
    stuck, hanging = posed_vertices(horse, motion, [0])[0], swung(horse, motion)[0]
    drops = [-unit(vertices[locks[:, -1]] - vertices[locks[:, 1]])[:, 2].mean() for vertices in (stuck, hanging)]
    assert drops[0] < 0.4 and drops[1] > 0.7
    assert (depths_in_skin(horse, hanging, locks[:, 6:].ravel()) > 0.005).mean() < 0.05


def outline_of(vertices, horse):
    return rasterise(project(vertices, T_WORLD_CAMERA, FOCAL_PX, SIZE), horse.faces, *SIZE)[0]


def filmed(folder, horse, motion, hair_colour=CHESTNUT):
    """Footage of this horse, and a result with its true masks, but with the plain horse's hair, which is still."""
    masks, (left, top, side) = [], CROP
    for row, vertices in enumerate(posed_vertices(horse, motion, slice(None))):
        faces = outline_of(vertices, horse)
        coat = np.where(horse.part[horse.faces[faces, :1]] >= Part.MANE, hair_colour, CHESTNUT)
        Image.fromarray(np.where(faces[..., None] >= 0, coat, GRASS).astype(np.uint8)).save(folder / f"{row}.png")
        in_crop = Image.fromarray(faces >= 0).convert("L").crop((left, top, left + side, top + side))
        masks.append(cv2.resize(np.asarray(in_crop), (120, 120), interpolation=cv2.INTER_AREA))
    count, video = len(masks), open_video(folder)
    unused, crops = np.zeros((count, len(LANDMARKS))), np.tile(np.float32(CROP), (count, 1))
    evidence = Evidence(np.ones(count), crops, unused, unused, unused, unused, unused, np.stack(masks))
    camera = Camera(np.full(count, FOCAL_PX, np.float32), np.tile(T_WORLD_CAMERA, (count, 1, 1)))
    still = replace(motion, hair_quats=None, hair_shifts=None)
    return Result(video.footage, evidence, plain_horse(), still, camera, None), video


def waving(horse, strands, axis, degrees, bones):
    """On the spot, with some of the hair's bones turned about an axis by [frames] degrees."""
    horse, motion = replace(horse, hair=rig_hair(horse)), turning(horse, [0] * len(degrees), CARRIED)
    quats = np.tile(np.float32([1, 0, 0, 0]), (len(degrees), *horse.hair.weights.shape[1:], 1))
    half = np.radians(degrees)[:, None, None, None] / 2
    quats[:, strands, bones] = np.cos(half) * [1, 0, 0, 0] + np.sin(half) * np.insert(axis, 0, 0, axis=-1)
    return horse, replace(motion, hair_quats=quats, hair_shifts=np.zeros((*quats.shape[:2], 3), np.float32))


def wrong_pixels(result, horse, motion, columns=slice(None)):
    pairs = zip(
        *(posed_vertices(*each, slice(None)) for each in ((result.horse, result.motion), (horse, motion))), strict=True
    )
    return np.mean([((outline_of(a, horse) >= 0) != (outline_of(b, horse) >= 0))[:, columns].sum() for a, b in pairs])


@pytest.mark.parametrize(("length", "fullness", "frames"), [(1.5, 3.0, FRAMES), (-2.0, -1.5, FRAMES), (1.5, 3.0, 1)])
def test_the_tail_takes_its_length_and_its_wave_from_the_masks(tmp_path, length, fullness, frames):
    degrees = 12 * np.cos(np.linspace(0, 2 * np.pi, frames))
    horse, motion = waving(styled(tail_length=length, tail_fullness=fullness), TAIL, [0, 1, 0], degrees, slice(2))
    result, video = filmed(tmp_path, horse, motion)
    fitted, tip = fit_hair(result, video), tail_tip(horse)
    before, after = (wrong_pixels(each, horse, motion) for each in (result, fitted))
    misses = [abs(each.horse.vertices[tip, 2] - horse.vertices[tip, 2]) for each in (result, fitted)]
    assert after < 0.4 * before and misses[1] < 0.65 * misses[0]
    assert np.array_equal(fitted.horse.vertices[horse.part < Part.MANE], horse.vertices[horse.part < Part.MANE])


def test_a_flying_mane_is_followed(tmp_path):
    along_crest = np.repeat([(0.8, 0, 0.6), (-0.8, 0, -0.6)], 6, axis=0)[:, None]
    horse, motion = waving(plain_horse(), MANE, along_crest, 110 * np.linspace(-1, 2, FRAMES).clip(0, 1), slice(1))
    result, video = filmed(tmp_path, horse, motion)
    before, after = (wrong_pixels(each, horse, motion, slice(260, None)) for each in (result, fit_hair(result, video)))
    assert before > 100 and after < 0.6 * before


@pytest.mark.parametrize("length", [-2.0, 2.0])
def test_a_lying_mane_takes_its_length_from_its_colour(tmp_path, length):
    horse = styled(mane_length=length)
    motion, tips = turning(horse, [0], CARRIED), locks_of(horse, Part.MANE)[:, 12:32, -1]
    result, video = filmed(tmp_path, horse, motion, hair_colour=(20, 15, 15))
    misses = [abs((each.horse.vertices - horse.vertices)[tips, 2].mean()) for each in (result, fit_hair(result, video))]
    assert misses[1] < 0.5 * misses[0]
    unmarked = fit_hair(*filmed(tmp_path, horse, motion))
    assert np.array_equal(unmarked.horse.vertices[tips], result.horse.vertices[tips])


@pytest.mark.parametrize("seen", [4, 0])
def test_where_the_horse_is_not_seen_the_tail_falls(tmp_path, seen):
    horse, motion = waving(plain_horse(), TAIL, [0, 1, 0], np.zeros(FRAMES), slice(1))
    result, video = filmed(tmp_path, horse, replace(motion, confidence=np.float32(np.arange(FRAMES) < seen)))
    fitted = fit_hair(result, video)
    path = posed_vertices(fitted.horse, fitted.motion, slice(None))[:, tail_tip(horse)]
    off = np.linalg.norm(path - posed_vertices(horse, motion, [0])[0, tail_tip(horse)], axis=1)
    assert off[:seen].max(initial=0) < 0.08 and off[-1] > 0.3
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.15


def test_a_varen_body_gets_the_same_strands_and_its_tail_hangs(tmp_path):
    body = body_of(load_varen(write_current(tmp_path))).resting
    horse = body.horse(torch.zeros(len(body.shape_names)), 1.6)
    vertices, hair = swung(horse, moving(horse, [0]))[0], rig_hair(horse)
    assert hair.strands.points.shape == rig_hair(plain_horse()).strands.points.shape
    loose = hair.vertices[hair.weights[:, TAIL, -1].sum(1) > 0.9]
    assert unit(vertices[loose].mean(0) - hair.strands.points[-1, 0])[2] < -0.9
    assert np.abs(vertices - horse.vertices)[horse.part == Part.MANE].mean() < 0.02
