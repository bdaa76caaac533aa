"""Where each vertex lies on the template horse, in terms that coats and tack can use whatever its topology."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...core.body.kinematics import dense_weights
from ...core.body.model import load_body
from ...core.body.skeleton import JOINT_NAMES, LANDMARKS, Part
from .noise import ramp
from .surfaces import unit


@dataclass(frozen=True)
class Regions:
    """Every array has a row for each vertex."""

    points: np.ndarray
    part: np.ndarray
    hair: np.ndarray
    leg: np.ndarray
    """In the order of `plan.LEGS`, by the quarter of the horse that the vertex is in."""
    head: np.ndarray
    """0 to 1."""
    ear: np.ndarray
    """0 to 1."""
    along_head: np.ndarray
    """0 at the poll, 1 at the nose."""
    before_head: np.ndarray
    """The distance in front of the line from poll to nose."""


@cache
def regions() -> Regions:
    body = load_body()
    points, part = body.template.numpy(), body.part.numpy()
    weights = dense_weights(body.skin_joints, body.skin_weights).numpy()

    def bound_to(*joints: str) -> np.ndarray:
        return weights[:, [JOINT_NAMES.index(joint) for joint in joints]].sum(1)

    poll, nose = (points[body.landmark_vertices[LANDMARKS.index(name)]].mean(0) for name in ("poll", "nose"))
    axis = unit(nose - poll)
    return Regions(
        points=points,
        part=part,
        hair=np.isin(part, (Part.MANE, Part.FORELOCK, Part.TAIL)),
        leg=2 * (points[:, 0] > -0.3) + (points[:, 1] < 0),
        head=ramp(bound_to("Head", "Mouth", "LEar", "REar"), 0.1, 0.7),
        ear=bound_to("LEar", "REar"),
        along_head=(points - poll) @ axis / np.linalg.norm(nose - poll),
        before_head=(points - poll) @ np.array([-axis[2], 0, axis[0]], np.float32),
    )
