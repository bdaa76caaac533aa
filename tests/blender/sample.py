"""Store a made-up result with what `core` says it looks like, for tests that run without torch.

python sample.py FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import roma
import torch
from sample_surroundings import store_surroundings

from hoofprint.core.avatar.light import filmed_gaussians
from hoofprint.core.body.model import load_body, motion_of, posed_vertices
from hoofprint.core.body.skeleton import FREEDOMS, LANDMARKS
from hoofprint.core.hair.rigging import rig_hair
from hoofprint.core.raster import project
from hoofprint.core.result import Avatar, Camera, Evidence, Footage, Light, Result
from hoofprint.core.result_file import save_result

FRAMES, FIRST_FRAME, FPS = 12, 3, 30
LANDSCAPE, PORTRAIT = (160, 90), (90, 160)
ALBEDO = 0.5, 0.25, 0.1


def write_clip(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=FPS, width=LANDSCAPE[0], height=LANDSCAPE[1])
        for frame in range(FIRST_FRAME + FRAMES):
            picture = np.full((*LANDSCAPE[::-1], 3), 16 * frame, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())


def wild_motion(horse, random):
    """Every joint swings through half of its range while the horse travels and spins through a full turn."""
    phase = np.linspace(0, 1, FRAMES)[:, None]
    lowest, highest = np.radians([(freedom.lowest, freedom.highest) for freedom in FREEDOMS]).clip(-2, 2).T
    swing = np.sin(2 * np.pi * (phase + random.random(len(FREEDOMS))))
    angles = 0.5 * np.where(swing > 0, highest, -lowest) * swing
    angles[:, :3] = np.c_[0.3 + 2.2 * np.pi * phase, 0.2 * swing[:, 1:3]]
    positions = horse.joints[0] + phase * [3.0, 1.0, 0.2]
    return motion_of(torch.tensor(angles).float(), torch.tensor(positions), np.ones(FRAMES, np.float32))


def zooming_camera(targets):
    eyes = np.linspace([0.5, -7.0, 1.6], [3.0, -6.0, 2.0], FRAMES)
    forward = targets + np.array([0.4, 0, -0.2]) - eyes
    right = np.cross(forward, [0.05, 0, 1])
    axes = np.stack([right, np.cross(forward, right), forward], axis=-1)
    T_world_camera = np.tile(np.eye(4), (FRAMES, 1, 1))
    T_world_camera[:, :3] = np.concatenate([axes / np.linalg.norm(axes, axis=1, keepdims=True), eyes[..., None]], -1)
    return Camera(np.linspace(260, 200, FRAMES).astype(np.float32), T_world_camera.astype(np.float32))


def patchy_avatar(horse, random, count=3000):
    a, b, c = horse.vertices[horse.faces.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1).astype(float)
    faces = random.choice(len(areas), count, p=areas / areas.sum())
    quats = random.normal(size=(count, 4)) * [1, 0.1, 0.1, 1]
    colours = np.c_[0.45 + 0.4 * np.sin(5 * a[faces]), random.uniform(0.6, 1, count)]
    texture = np.zeros((16, 16, 3), np.uint8)
    texture[:8], texture[8:] = (200, 120, 60), (40, 60, 90)
    floats = (
        random.dirichlet(np.ones(3), count),
        random.normal(0, 0.005, (count, 3)),
        quats / np.linalg.norm(quats, axis=1, keepdims=True),
        random.uniform(0.5, 1, (count, 3)) * [0.06, 0.035, 0.01],
        colours,
    )
    return Avatar(texture, 0.5, faces.astype(np.int32), *(array.astype(np.float32) for array in floats))


def sunny(avatar, horse):
    """With a low sun beside the camera, ripples, and an albedo of one colour."""
    colours = {"sun": (0.9, 0.8, 0.6), "sky": (0.4, 0.5, 0.6), "ground": (0.2, 0.15, 0.1), "haze": (0.01, 0.02, 0.03)}
    fields = {"towards_sun": (-0.48, -0.64, 0.6), "gloss": (0.1, 0.3, 0.15, 0.2), **colours}
    light = Light(**{name: np.float32(values) for name, values in fields.items()})
    bumps = 0.005 * np.sin(30 * horse.vertices[:, 0])
    return replace(
        avatar, light=light, bumps=bumps, splat_albedos=np.tile(np.float32(ALBEDO), (len(avatar.splat_faces), 1))
    )


def with_hair(result, random):
    """With hair bones that turn and shift at random, and a muscle that moves every vertex."""
    hair = rig_hair(result.horse)
    quats = random.normal([1, 0, 0, 0], 0.2, (FRAMES, *hair.weights.shape[1:], 4)).astype(np.float32)
    muscle = np.full((1, *result.horse.vertices.shape), 0.02, np.float32)
    motion = replace(
        result.motion,
        hair_quats=quats / np.linalg.norm(quats, axis=3, keepdims=True),
        hair_shifts=random.normal(0, 0.02, (*quats.shape[:2], 3)).astype(np.float32),
        offset_weights=random.random((FRAMES, 1), np.float32),
    )
    return replace(result, horse=replace(result.horse, hair=hair, pose_offsets=muscle), motion=motion)


def main(folder):
    random, body = np.random.default_rng(0), load_body()
    horse = body.horse(torch.zeros(len(body.shape_names)), 1.5)
    motion, avatar = wild_motion(horse, random), patchy_avatar(horse, random)
    camera = zooming_camera(motion.pelvis_positions)
    clip = folder / "Pferd [1] 馬 é.take.2.mp4"
    write_clip(clip)
    footage = Footage(str(clip), "video", *LANDSCAPE, FPS, FIRST_FRAME, (FIRST_FRAME + np.arange(FRAMES)) / FPS)
    shapes = (), (3,), (len(LANDMARKS), 2), *3 * [(len(LANDMARKS),)], (8,), (4, 4)
    evidence = Evidence(*(np.zeros((FRAMES, *shape), np.float32) for shape in shapes))
    save_result(Result(footage, evidence, horse, motion, camera, avatar), folder / "sample.hoofprint.npz")
    save_result(Result(footage, evidence, horse, motion, camera, sunny(avatar, horse)), folder / "sunny.hoofprint.npz")
    store_surroundings(Result(footage, evidence, horse, motion, camera, avatar), folder)
    hairy = with_hair(Result(footage, evidence, horse, motion, camera, None), random)
    save_result(hairy, folder / "hairy.hoofprint.npz")
    np.save(folder / "hairy.npy", posed_vertices(hairy.horse, hairy.motion, slice(None)))

    vertices = posed_vertices(horse, motion, slice(None))
    views = list(zip(vertices[:, ::100], camera.T_world_camera, camera.focal_px, strict=True))
    np.savez(
        folder / "expected.npz",
        vertices=vertices,
        landscape_pixels=[project(*view, LANDSCAPE)[:, :2] for view in views],
        portrait_pixels=[project(*view, PORTRAIT)[:, :2] for view in views],
        sunny_colours=[
            filmed_gaussians(horse, sunny(avatar, horse), posed, pose[:3, 3]).colours.numpy()
            for posed, pose in zip(vertices, camera.T_world_camera, strict=True)
        ],
        splat_rotations=roma.unitquat_to_rotmat(roma.quat_wxyz_to_xyzw(torch.tensor(avatar.splat_quats))),
    )


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    destination.mkdir(parents=True, exist_ok=True)
    main(destination)
