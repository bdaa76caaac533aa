"""The pipeline on real photos and footage, where HOOFPRINT_DATA names them."""

import json

import cv2
import numpy as np
import pytest

from hoofprint.core.body.model import posed_vertices
from hoofprint.core.body.skeleton import LANDMARKS
from hoofprint.core.errors import HoofprintError
from hoofprint.core.perception.tracking import gather_evidence
from hoofprint.core.pipeline import reconstruct
from hoofprint.core.progress import silent
from hoofprint.core.raster import project, rasterise
from hoofprint.core.settings import Settings
from hoofprint.core.video import open_video


def items(folder):
    return json.loads((folder / "labels.json").read_text())["items"]


def pixels(result, row):
    camera, size = result.camera, (result.footage.width, result.footage.height)
    vertices = posed_vertices(result.horse, result.motion, [row])[0]
    return project(vertices, camera.T_world_camera[row], camera.focal_px[row], size)


def test_landmarks_land_on_their_labels(real_data):
    folder, hits = real_data / "photos" / "barn-test", []
    for item in items(folder)[::6]:
        result, _ = reconstruct(folder / item["image"], Settings(avatar=False))
        found = pixels(result, 0)[result.horse.landmark_vertices, :2].mean(1)
        found, size = (
            dict(zip(result.horse.landmark_names, found, strict=True)),
            np.ptp(np.reshape(item["box"], (2, 2)), axis=0),
        )
        hits += [np.linalg.norm(found[name] - point) < 0.05 * size.max() for name, point in item["points"].items()]
    assert np.mean(hits) >= 0.93


def test_a_ridden_jump_matches_its_masks_and_leaves_the_floor(real_data):
    folder = real_data / "clips" / "jump-low"
    result, _ = reconstruct(folder / "jump-low.mp4", Settings(avatar=False))
    overlaps = []
    for item in items(folder)[::4]:
        mask = cv2.imread(str(folder / item["mask"]), cv2.IMREAD_GRAYSCALE) > 127
        drawn = rasterise(pixels(result, item["frame"]), result.horse.faces, *mask.shape[::-1])[0] >= 0
        overlaps.append((mask & drawn).sum() / (mask | drawn).sum())
    assert np.mean(overlaps) >= 0.77
    lowest = posed_vertices(result.horse, result.motion, slice(None))[..., 2].min(1)
    assert lowest.min() > -0.05
    assert np.median(lowest) < 0.03
    assert lowest.max() > 0.25


def test_held_out_photos_without_a_horse_are_refused(real_data):
    folder = real_data / "photos" / "no-horse"
    with_brown_smudges = [folder / "118035.jpg", folder / "188005.jpg"]
    for path in sorted(folder.glob("*.jpg"))[::80] + with_brown_smudges:
        with pytest.raises(HoofprintError, match=f"{path.name} shows no horse"):
            reconstruct(path)


def test_the_mask_leaves_out_a_rider(real_data):
    video = open_video(real_data / "clips" / "jump-low" / "jump-low.mp4", slice(0, 6))
    evidence, above_back = gather_evidence(video, Settings(), silent), []
    for mask, crop, landmarks in zip(evidence.masks, evidence.crops, evidence.landmarks, strict=True):
        x, y = ((landmarks[LANDMARKS.index("back")] - crop[:2]) / crop[2] * len(mask)).astype(int)
        above_back.append((mask[y - 13 : y - 3, x - 4 : x + 4] > 127).mean())
    assert np.mean(above_back) < 0.15
