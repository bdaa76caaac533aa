"""What each of the head's outputs adds to the fit, on generated clips with exact 3D truth. Run from a checkout."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core.body.model import posed_vertices
from ..core.camera.solve import solve_camera
from ..core.motion.solve import solve_motion
from ..core.perception.tracking import gather_evidence
from ..core.progress import silent
from ..core.result import Camera, Horse, Motion
from ..core.settings import Settings
from ..core.video import open_video, write_video
from ..training.synthetic.clips import random_clip

TAKES = {"walk": 0.9, "trot": 3.3, "canter": 5.4}
"""Each action's heading."""
FRAMES, FPS = 20, 24.0
LEFT_OUT = {"nothing": (), "the mask": ("masks",), "the depths": ("landmark_depths",)}


def centred(horse: Horse, motion: Motion, camera: Camera) -> np.ndarray:
    """Vertices about their mean, in the camera's axes."""
    vertices = posed_vertices(horse, motion, slice(None))
    return (vertices - vertices.mean(1, keepdims=True)) @ camera.T_world_camera[:, :3, :3]


def errors_cm(action: str, heading: float, folder: Path) -> list[float]:
    clip = random_clip(np.random.default_rng([7, *action.encode()]), action, FRAMES, FPS, heading=heading, dressed=True)
    write_video(folder / "take.mp4", [picture.image for picture in clip.pictures], FPS)
    video, truth, errors = open_video(folder / "take.mp4"), centred(clip.horse, clip.motion, clip.camera), []
    evidence = gather_evidence(video, Settings(), silent)
    background = solve_camera(video, evidence, None, silent)
    for names in LEFT_OUT.values():
        reduced = replace(evidence, **{name: np.zeros_like(getattr(evidence, name)) for name in names})
        solved = centred(*solve_motion(video.footage, reduced, background, Settings(), silent))
        errors.append(100 * float(np.linalg.norm(solved - truth, axis=2).mean()))
    return errors


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        means = np.mean([errors_cm(action, heading, Path(folder)) for action, heading in TAKES.items()], axis=0)
    for name, mean in zip(LEFT_OUT, means, strict=True):
        print(f"With {name} zeroed: {mean:.1f} cm")
