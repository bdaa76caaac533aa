"""Films our own horse in flat colours, so that tests have footage whose every pixel is known."""

from dataclasses import fields, replace

import cv2
import numpy as np
import torch
from PIL import Image

from hoofprint.core.body.model import load_body, motion_of, posed_vertices
from hoofprint.core.body.skeleton import FREEDOM_INDEX, FREEDOMS, LANDMARKS
from hoofprint.core.raster import project, rasterise
from hoofprint.core.result import Camera, Evidence, Result
from hoofprint.core.video import open_video

SIZE, FOCAL_PX, CROP = (400, 300), 1000.0, (20.0, -30.0, 360.0)
T_WORLD_CAMERA = np.array([[1, 0, 0, 0], [0, 0, 1, -9], [0, -1, 0, 1], [0, 0, 0, 1]], np.float32)
GRASS, CHESTNUT = (40, 200, 40), (150, 75, 40)
STRIDE = {"LFLeg1.pitch": -28, "RFLeg1.pitch": 20, "LBLeg1.pitch": 18, "RBLeg1.pitch": -22, "Tail1.pitch": 15}


def plain_horse():
    body = load_body()
    return body.horse(torch.zeros(len(body.shape_names)), 1.6)


def turning(horse, yaws_degrees, pose=STRIDE):
    """On the spot. At a yaw of 0 the camera sees the horse's right side."""
    angles = torch.zeros(len(yaws_degrees), len(FREEDOMS))
    angles[:, 0] = torch.tensor(yaws_degrees)
    for name, degrees in pose.items():
        angles[:, FREEDOM_INDEX[name]] = degrees
    angles = angles.deg2rad()
    behind = float(horse.joints[0, 0] - (horse.vertices[:, 0].min() + horse.vertices[:, 0].max()) / 2)
    height = torch.full((len(angles),), float(horse.joints[0, 2]))
    positions = torch.stack([behind * angles[:, 0].cos(), behind * angles[:, 0].sin(), height], dim=1)
    return motion_of(angles, positions, np.ones(len(angles), np.float32))


def film(folder, yaws_degrees, paint=lambda horse, row: CHESTNUT, retouch=lambda picture, mask, row: None):
    """Write a sequence of the horse on green, and return the true result with no avatar.

    `paint` gives a colour for all vertices or for each. `retouch` may change a picture and its mask in place.
    """
    folder.mkdir()
    horse, count = plain_horse(), len(yaws_degrees)
    motion, masks, landmarks = turning(horse, yaws_degrees), [], []
    for row, vertices in enumerate(posed_vertices(horse, motion, slice(None))):
        points = project(vertices, T_WORLD_CAMERA, FOCAL_PX, SIZE)
        faces, barycentrics, _ = rasterise(points, horse.faces, *SIZE)
        colours = np.broadcast_to(paint(horse, row), horse.vertices.shape)
        coat = np.einsum("hwk,hwkc->hwc", barycentrics, colours[horse.faces[faces]])
        picture, mask = np.where(faces[..., None] >= 0, coat.round(), GRASS).astype(np.uint8), faces >= 0
        retouch(picture, mask, row)
        Image.fromarray(picture).save(folder / f"{row}.png")
        in_crop = Image.fromarray(mask).convert("L").crop((CROP[0], CROP[1], CROP[0] + CROP[2], CROP[1] + CROP[2]))
        masks.append(cv2.resize(np.asarray(in_crop), (90, 90), interpolation=cv2.INTER_AREA))
        landmarks.append(points[load_body().landmark_vertices, :2].mean(axis=1))
    known = {
        "presence": np.ones(count, np.float32),
        "crops": np.tile(np.float32(CROP), (count, 1)),
        "landmarks": np.stack(landmarks),
        "landmark_confidence": np.ones((count, len(LANDMARKS)), np.float32),
        "masks": np.stack(masks),
        "hidden": np.zeros_like(masks),
    }  # the other fields are for the solver
    evidence = Evidence(**{field.name: known.get(field.name, np.zeros(count)) for field in fields(Evidence)})
    camera = Camera(np.full(count, FOCAL_PX, np.float32), np.tile(T_WORLD_CAMERA, (count, 1, 1)))
    return Result(open_video(folder).footage, evidence, horse, motion, camera, avatar=None)


def with_motion(result, **changes):
    return replace(result, motion=replace(result.motion, **changes))
