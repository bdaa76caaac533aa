"""What the plate and the depth pass both draw."""

from ..camera.pinhole import Pinhole
from ..result import Splats, Surroundings, rows_of
from ..surroundings.moments import joined, moving_at, static_at
from .frames import Frame


def camera_of(frame: Frame) -> Pinhole:
    return Pinhole(frame.T_world_camera, float(frame.focal_px), (int(frame.size[0]), int(frame.size[1])))


def splats_of(surroundings: Surroundings, frame: Frame, hide_below: float) -> Splats:
    """All that show, without the horse's shadow."""
    moving = zip(frame.moving_parts.tolist(), frame.moving_rows, frame.Ts_world_moving, strict=True)
    parts = [moving_at(vars(surroundings)[part], row, T_world_part) for part, row, T_world_part in moving]
    splats = joined([static_at(surroundings, frame.row), *parts])
    return rows_of(splats, splats.confidence >= hide_below) if hide_below else splats
