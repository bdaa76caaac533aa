"""The whole fit, on evidence made from known motion."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from hoofprint.core.body.model import load_body, motion_of, posed_vertices
from hoofprint.core.body.skeleton import LANDMARKS
from hoofprint.core.camera.path import CameraPath
from hoofprint.core.motion.solve import solve_motion
from hoofprint.core.perception.crops import window_around
from hoofprint.core.progress import silent
from hoofprint.core.raster import project, rasterise
from hoofprint.core.result import Evidence, Footage
from hoofprint.core.settings import Settings
from hoofprint.training.synthetic.actions import animate
from hoofprint.training.synthetic.view import View

SIZE, FOCAL_MM, FPS, HEIGHT_M = (1280, 720), 36.0, 24.0, 1.45
HOOVES = [LANDMARKS.index(f"{end}_hoof.{side}") for end in ("fore", "hind") for side in "LR"]


class Take:
    """A horse before a camera that does not turn, and noisy evidence of it."""

    def __init__(self, action, frames, eye=(3, -8, 1.5), travelling=False):
        body, rng = load_body(), np.random.default_rng(1)
        shape, times_s = 0.7 * body.breed_shapes[body.breed_names.index("quarter")], np.arange(frames) / FPS
        angles, pelvis = animate(action, body.joints_of(shape), times_s, rng)
        motion = motion_of(angles, pelvis * HEIGHT_M, np.ones(frames))
        self.vertices = posed_vertices(body.horse(shape, HEIGHT_M), motion, slice(None))
        middle = self.vertices[frames // 2].mean(0) * (1, 1, 0)
        self.cameras = np.tile(View.aimed(middle + eye, middle + np.eye(3)[2], 1, SIZE).T_world_camera, (frames, 1, 1))
        if travelling:
            path = (pelvis[-1] - pelvis[0]).numpy() * HEIGHT_M * (1, 1, 0)
            self.cameras[:, :3, 3] += np.linspace(-0.5, 0.5, frames)[:, None] * path
        self.footage = Footage("take.mp4", "video", *SIZE, FPS, 0, times_s)
        rows = [self.sighting(*frame, rng) for frame in zip(self.vertices, self.cameras, strict=True)]
        *floats, masks = map(np.array, zip(*rows, strict=True))
        self.evidence = Evidence(*(array.astype(np.float32) for array in floats), masks)

    @staticmethod
    def sighting(vertices, camera, rng):
        body, pixels = load_body(), project(vertices, camera, SIZE[0], SIZE)
        crop = window_around(np.stack([pixels[:, :2].min(0), pixels[:, :2].max(0)]))
        landmarks = pixels[body.landmark_vertices].mean(1)
        pixels[:, :2] = (pixels[:, :2] - crop[:2]) * 240 / crop[2]
        drawn = 255 * (rasterise(pixels, body.faces.int().numpy(), 240, 240)[0] >= 0).astype(np.uint8)
        noisy = landmarks[:, :2] + rng.normal(0, 0.006 * crop[2], (len(LANDMARKS), 2))
        depths, ones = (landmarks[:, 2] - landmarks[:, 2].mean()) / HEIGHT_M, np.ones(len(LANDMARKS))
        mask = cv2.resize(drawn, (80, 80), interpolation=cv2.INTER_AREA)
        return 1, crop, noisy, 0.9 * ones, depths, ones, np.full(24, 1 / 24), mask

    def solve(self, evidence=None):
        background = CameraPath.still(len(self.cameras), SIZE[0], focal_known=True)
        settings = Settings(withers_height=HEIGHT_M, focal_mm=FOCAL_MM)
        horse, self.motion, self.camera = solve_motion(
            self.footage, evidence or self.evidence, background, settings, silent
        )
        return posed_vertices(horse, self.motion, slice(None))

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
    for name, array in vars(take.evidence).items():
        if name != "crops":
            array[unseen] = 0
    solved = take.solve()
    assert take.errors(solved)[unseen].mean() < 0.12
    assert not take.motion.confidence[unseen].any()
    assert np.delete(take.motion.confidence, unseen).min() > 0.5
