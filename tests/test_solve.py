"""The whole fit, on evidence made from known motion."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.special import softmax

from hoofprint.core.body.model import load_body, motion_of, posed_vertices
from hoofprint.core.body.skeleton import LANDMARKS
from hoofprint.core.camera.path import CameraPath
from hoofprint.core.motion.solve import solve_motion
from hoofprint.core.perception.crops import window_around
from hoofprint.core.progress import silent
from hoofprint.core.raster import project, rasterise
from hoofprint.core.result import Evidence, Footage
from hoofprint.core.settings import Settings
from hoofprint.training.synthetic.sequences import random_sequence
from hoofprint.training.synthetic.view import View

SIZE, FPS, HEIGHT_M = (1280, 720), 24.0, 1.45
HOOVES = [LANDMARKS.index(f"{end}_hoof.{side}") for end in ("fore", "hind") for side in "LR"]
HIND_LEG, BELLY = ("hock", "hind_fetlock", "hind_hoof"), LANDMARKS.index("belly")


class Take:
    """A horse before a camera that does not turn, and noisy evidence of it."""

    def __init__(self, action, frames, eye=(3, -8, 1.5), travelling=False, fps=FPS):
        body, rng = load_body(), np.random.default_rng(1)
        shape, times_s = 0.7 * body.breed_shapes[body.breed_names.index("quarter")], np.arange(frames) / fps
        sequence = random_sequence(body.joints_of(shape), times_s, rng, action)
        angles, pelvis, self.contacts = sequence.angles, sequence.pelvis_positions, np.asarray(sequence.contacts)
        motion = motion_of(angles, pelvis * HEIGHT_M, np.ones(frames))
        self.vertices = posed_vertices(body.horse(shape, HEIGHT_M), motion, slice(None))
        middle = self.vertices[frames // 2].mean(0) * (1, 1, 0)
        self.cameras = np.tile(View.aimed(middle + eye, middle + np.eye(3)[2], 1, SIZE).T_world_camera, (frames, 1, 1))
        if travelling:
            path = (pelvis[-1] - pelvis[0]).numpy() * HEIGHT_M * (1, 1, 0)
            self.cameras[:, :3, 3] += np.linspace(-0.5, 0.5, frames)[:, None] * path
        self.footage = Footage("take.mp4", "video", *SIZE, FPS, 0, np.arange(frames) / FPS)
        x, y, _ = (self.vertices.mean(1) - self.cameras[:, :3, 3]).T
        headings = angles[:, 0].numpy() - np.arctan2(y, x) + np.pi / 2
        rows = [self.sighting(*frame, rng) for frame in zip(self.vertices, self.cameras, headings, strict=True)]
        *floats, masks = map(np.array, zip(*rows, strict=True))
        self.evidence = Evidence(*(array.astype(np.float32) for array in floats), masks)

    @staticmethod
    def sighting(vertices, camera, heading, rng):
        body, pixels = load_body(), project(vertices, camera, SIZE[0], SIZE)
        crop = window_around(np.stack([pixels[:, :2].min(0), pixels[:, :2].max(0)]))
        landmarks = pixels[body.landmark_vertices].mean(1)
        pixels[:, :2] = (pixels[:, :2] - crop[:2]) * 240 / crop[2]
        drawn = 255 * (rasterise(pixels, body.faces.int().numpy(), 240, 240)[0] >= 0).astype(np.uint8)
        noisy = landmarks[:, :2] + rng.normal(0, 0.006 * crop[2], (len(LANDMARKS), 2))
        depths, ones = (landmarks[:, 2] - landmarks[:, 2].mean()) / HEIGHT_M, np.ones(len(LANDMARKS))
        mask = cv2.resize(drawn, (80, 80), interpolation=cv2.INTER_AREA)
        return (
            1,
            crop,
            noisy,
            0.9 * ones,
            depths,
            3 * ones,
            softmax(12 * np.cos(np.arange(24) * np.pi / 12 - heading)),
            mask,
        )

    def solve(self, evidence=None, camera=None, withers_height=HEIGHT_M):
        camera = camera or CameraPath.still(len(self.cameras), SIZE[0], focal_known=True)
        self.horse, self.motion, self.camera = solve_motion(
            self.footage, evidence or self.evidence, camera, Settings(withers_height=withers_height), silent
        )
        return posed_vertices(self.horse, self.motion, slice(None))

    def path(self, tracked, scale=1.0):
        """The true one: the user's track, or as the background would show it."""
        cameras = self.cameras if tracked else np.linalg.inv(self.cameras[0]) @ self.cameras
        return CameraPath(np.full(len(cameras), SIZE[0]), True, cameras[:, :3, :3], scale * cameras[:, :3, 3], tracked)

    def hide(self, rows):
        for name, array in vars(self.evidence).items():
            if name != "crops" and array is not None:
                array[rows] = 0

    def slide_cm_s(self, solved):
        """The mean speed of the hooves that are within 2.5 cm of the floor, each by its stillest vertex there."""
        centres = self.horse.vertices[self.horse.landmark_vertices[HOOVES]].mean(1)
        speeds = []
        for centre in centres:
            sole = solved[:, np.linalg.norm(self.horse.vertices - centre, axis=1) < 0.08]
            low = np.maximum(sole[1:, :, 2], sole[:-1, :, 2]) < 0.025
            moves = np.linalg.norm(np.diff(sole[..., :2], axis=0), axis=2)
            speeds += (100 * FPS * np.where(low, moves, np.inf).min(1)[low.any(1)]).tolist()
        return np.mean(speeds)

    def errors(self, solved):
        """[frames, landmarks] Metres, in the camera's axes, about each horse's own centre."""
        ours, truth = (
            (vertices - vertices.mean(1, keepdims=True))[:, load_body().landmark_vertices].mean(2) @ cameras[:, :3, :3]
            for vertices, cameras in ((solved, self.camera.T_world_camera), (self.vertices, self.cameras))
        )
        return np.linalg.norm(ours - truth, axis=2)


def travel(vertices):
    return np.linalg.norm(vertices[-1].mean(0) - vertices[0].mean(0))


@pytest.mark.parametrize(
    ("action", "eye"), [("stand", (0, -6, 1.5)), ("graze", (4, 4, 1.7)), ("trot", (-6, -2, 1.4)), ("walk", (6, 1, 3))]
)
def test_a_photo_gives_an_upright_horse_on_the_floor(action, eye):
    take = Take(action, 1, eye)
    solved = take.solve()
    assert take.errors(solved).mean() < 0.06
    assert abs(solved[..., 2].min()) < 0.02
    assert np.abs(solved - take.vertices)[..., 2].mean() < 0.05


@pytest.mark.parametrize("travelling", [False, True])
def test_a_walk_covers_its_distance_in_metres(travelling):
    take = Take("walk", 30, travelling=travelling)
    solved = take.solve()
    assert take.errors(solved).mean() < 0.035
    assert travel(solved) == pytest.approx(travel(take.vertices), rel=0.12)
    assert np.abs(solved[..., 2].min(1)).max() < 0.025
    camera_travel = np.linalg.norm(np.ptp(take.camera.T_world_camera[:, :3, 3], axis=0))
    assert camera_travel > 1 if travelling else camera_travel < 0.05
    quats = take.motion.quats_parent_joint
    assert (quats[1:] * quats[:-1]).sum(2).min() > 0


def test_a_horse_stays_on_the_floor_under_a_rising_camera():
    take = Take("stand", 60, eye=(0, -9, 1.5))
    rise = np.linspace(-120, 120, 60, dtype=np.float32)
    take.evidence.landmarks[..., 1] += rise[:, None]
    take.evidence.crops[:, 1] += rise
    assert np.abs(take.solve()[..., 2].min(1)).max() < 0.04


def test_a_jump_leaves_the_floor():
    take = Take("jump", 48, eye=(0, -16, 1.6))
    lowest, truth = take.solve()[..., 2].min(1), take.vertices[..., 2].min(1)
    assert truth.max() > 0.3
    assert np.abs(lowest - truth).max() < 0.15


def test_exchanged_legs_are_put_back():
    take = Take("trot", 24)
    landmarks = take.evidence.landmarks.copy()
    for rows, parts in (([4, 5, 15], ("carpus", "fore_fetlock", "fore_hoof")), ([9, 10, 11, 20], ("hind_hoof",))):
        for left in (LANDMARKS.index(f"{part}.L") for part in parts):
            landmarks[rows, left : left + 2] = landmarks[rows, left : left + 2][:, ::-1]
    assert np.abs(landmarks - take.evidence.landmarks).max() > 50
    assert take.errors(take.solve(replace(take.evidence, landmarks=landmarks)))[:, HOOVES].max() < 0.15


def test_unseen_frames_are_filled_in_and_have_no_confidence():
    take, unseen = Take("walk", 20), [0, 1, 9, 10, 11]
    take.hide(unseen)
    solved = take.solve()
    assert take.errors(solved)[unseen].mean() < 0.12
    assert not take.motion.confidence[unseen].any()
    assert np.delete(take.motion.confidence, unseen).min() > 0.5


@pytest.mark.parametrize("action", ["walk", "trot", "canter_left"])
def test_hooves_are_planted_when_they_really_are_and_neither_slide_nor_sink(action):
    take = Take(action, 30, eye=(2, -12, 1.5))
    solved = take.solve()
    assert (take.motion.contacts == take.contacts).mean() > 0.88
    assert take.slide_cm_s(solved) < 3
    assert solved[..., 2].min() > -0.012
    assert take.errors(solved).mean() < 0.04


def test_a_surveyed_path_gets_its_scale_from_the_horse():
    take = Take("walk", 30, travelling=True)
    take.solve(camera=take.path(tracked=False, scale=37))
    ours, true = (
        np.linalg.norm(each[-1, :3, 3] - each[0, :3, 3]) for each in (take.camera.T_world_camera, take.cameras)
    )
    assert ours == pytest.approx(true, rel=0.06)


@pytest.mark.parametrize(("travelling", "away"), [(False, 0), (True, 0), (False, 3000)])
def test_a_tracked_camera_is_kept_and_sets_the_horses_place_and_size(travelling, away):
    take = Take("walk", 20, eye=(3, -7, 2.5), travelling=travelling)
    take.cameras[:, 0, 3] += away
    take.vertices[..., 0] += away
    solved = take.solve(camera=take.path(tracked=True), withers_height=2.2)
    np.testing.assert_allclose(take.camera.T_world_camera, take.cameras, atol=3e-4, rtol=0)
    assert take.horse.withers_height == pytest.approx(HEIGHT_M, rel=0.04)
    assert np.linalg.norm((solved - take.vertices).mean(1), axis=1).max() < 0.2


@pytest.mark.parametrize("capture_fps", [None, 120.0])
def test_slow_motion_is_solved_whether_or_not_it_is_declared(capture_fps):
    take = Take("canter_right", 72, fps=120)
    take.footage = replace(take.footage, capture_fps=capture_fps)
    solved = take.solve()
    assert take.errors(solved).mean() < 0.04
    assert travel(solved) == pytest.approx(travel(take.vertices), rel=0.1)
    assert (take.motion.contacts == take.contacts).mean() > 0.85


@pytest.mark.parametrize("unseen", [slice(40, None), slice(28, 46)])
def test_an_unseen_horse_trots_on(unseen):
    take = Take("trot", 70, eye=(0, -18, 1.6))
    take.hide(unseen)
    solved = take.solve()
    assert travel(solved) == pytest.approx(travel(take.vertices), rel=0.12)
    assert take.slide_cm_s(solved) < 5
    assert take.errors(solved)[unseen].mean() < 0.12
    assert np.diff(take.motion.contacts[unseen], axis=0).any(0).all()


def test_a_hidden_leg_alone_loses_its_confidence():
    take = Take("walk", 12)
    take.evidence.landmark_confidence[:, [LANDMARKS.index(f"{part}.R") for part in HIND_LEG]] = 0.05
    take.solve()
    assert take.motion.leg_confidence[:, 3].max() < 0.05 < 0.6 < take.motion.leg_confidence[:, :3].min()


def test_a_wall_that_is_known_to_hide_the_horse_does_not_shrink_it():
    take, depths = Take("stand", 1, eye=(0, -7, 1.5)), []
    masks, (_, top, side) = take.evidence.masks, take.evidence.crops[0]
    belly = int(80 * (take.evidence.landmarks[0, LANDMARKS.index("belly"), 1] - top) / side)
    hidden = np.zeros_like(masks)
    hidden[:, belly - 3 :] = masks[:, belly - 3 :]
    for changes in ({}, {"masks": masks - hidden}, {"masks": masks - hidden, "hidden": hidden}):
        depths.append(take.solve(replace(take.evidence, **changes))[0, load_body().landmark_vertices[BELLY, 0], 2])
    whole, unaware, aware = depths
    assert abs(aware - whole) < 0.012 < unaware - whole


def test_the_skin_takes_a_hollow_that_no_shape_has(monkeypatch):
    body = load_body()
    belly = body.template[body.landmark_vertices[BELLY]].mean(0)
    hollow = 0.04 * (-((body.template - belly) / 0.1).square().sum(1)).exp()
    template = body.template + hollow[:, None] * body.template.new_tensor([0, 0, 1])
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "load_body", lambda: replace(body, template=template))
        take = Take("walk", 8, eye=(0, -7, 1.0))

    def miss():
        return np.abs(take.solve() - take.vertices)[:, hollow.numpy() > 0.035, 2].mean()

    carved, vertices = miss(), take.horse.vertices
    np.testing.assert_allclose(vertices[body.mirror], vertices * (1, -1, 1), atol=1e-5)
    assert (vertices[:, 2].min(), take.horse.withers_height) == pytest.approx((0, HEIGHT_M), abs=1e-3)
    monkeypatch.setattr("hoofprint.core.motion.fit.CARVINGS", ())
    assert carved < 0.7 * miss()


@pytest.mark.parametrize(("frames", "fps"), [(2, 24), (3, 2), (40, 960), (12, 10000)])
def test_any_length_and_rate_can_be_solved(frames, fps):
    take = Take("trot", frames, eye=(0, -25, 1.6), fps=fps)
    take.footage = replace(take.footage, capture_fps=float(fps))
    assert take.errors(take.solve()).mean() < 0.07


@pytest.mark.parametrize("frames", [1, 12])
def test_a_horse_whose_legs_never_show_stands(frames):
    take = Take("stand", frames, eye=(5, -4, 1.5))
    shown = [LANDMARKS.index(name) for name in ("nose", "poll", "withers", "eye.L", "eye.R", "chin", "crest")]
    take.evidence.landmark_confidence[:, np.delete(np.arange(len(LANDMARKS)), shown)] = 0
    take.evidence.masks[:] = 0
    solved = take.solve()
    assert take.motion.contacts.all()
    assert solved[:, take.horse.withers_vertex, 2].min() > 0.93 * HEIGHT_M


def test_a_short_path_takes_its_scale_from_the_distance_of_the_hooves():
    take = Take("trot", 32)
    sway = np.outer(np.linspace(0, 0.1, 32), (1, 0, 0))
    depths = ((take.vertices.mean(1) - take.cameras[:, :3, 3]) * take.cameras[:, :3, 2]).sum(1)
    take.solve(camera=replace(take.path(tracked=False), positions=7 * sway, hoof_nearness=1 / (7 * depths)))
    assert np.linalg.norm(np.ptp(take.camera.T_world_camera[:, :3, 3], axis=0)) == pytest.approx(0.1, rel=0.25)
