"""The pipeline on real photos and footage, where HOOFPRINT_DATA names them."""

import json

import cv2
import numpy as np
import pytest
import torch

from hoofprint.core.body.model import posed_vertices
from hoofprint.core.body.skeleton import LANDMARKS
from hoofprint.core.errors import HoofprintError
from hoofprint.core.perception.crops import cut, onto_window, warp
from hoofprint.core.perception.network import load_network
from hoofprint.core.perception.people import without_people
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
    assert np.mean(overlaps) >= 0.8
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
    folder = real_data / "clips" / "jump-low"
    evidence = gather_evidence(open_video(folder / "jump-low.mp4", slice(0, 6)), Settings(), silent)
    above_back, on_leg = [], []
    for row, (mask, crop) in enumerate(zip(evidence.masks > 127, evidence.crops, strict=True)):
        cells = ((evidence.landmarks[row] - crop[:2]) / crop[2] * len(mask)).astype(int)
        (x, y), (_, belly) = cells[[LANDMARKS.index("back"), LANDMARKS.index("belly")]]
        above_back.append(mask[y - 13 : y - 3, x - 4 : x + 4].mean())
        label = cv2.imread(str(folder / items(folder)[row]["mask"]), cv2.IMREAD_GRAYSCALE)
        trunk = np.s_[y + 2 : belly - 2, x - 4 : x + 14]
        leg = warp(label, onto_window(crop, len(mask)), len(mask), (0,))[trunk] < 64
        on_leg.append([mask[trunk][leg].mean(), (evidence.hidden[row][trunk][leg] > 127).mean()])
    assert np.mean(above_back) < 0.05
    shown, hidden = np.mean(on_leg, axis=0)
    assert shown < 0.15
    assert hidden > 0.7


@pytest.mark.parametrize("name", ["unlabelled-horses", "unlabelled-zebras"])
def test_unridden_coats_are_not_taken_for_people(real_data, name):
    network, paths = load_network("cpu"), sorted((real_data / "photos" / name).glob("*.jpg"))[::10]
    pictures = [cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in paths[:6]]
    crops = torch.tensor(np.stack([cut(picture, np.array([0, 0, len(picture)])) for picture in pictures]))
    features = network.backbone(crops)
    masks = network.head(features, crops).mask.sigmoid()
    kept, _ = without_people(masks, 0 * masks, network.people_head(features, crops))
    assert (kept > 0.5).sum() > 0.99 * (masks > 0.5).sum() > 1000
