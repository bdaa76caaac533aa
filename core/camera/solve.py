"""The camera's lens and path, from the footage's background."""

import numpy as np

from ..progress import Progress
from ..result import Evidence
from ..video import Video
from .background import camera_turns, estimate_focal, follow_background, follow_zoom
from .path import CameraPath

SENSOR_MM = 36.0
USUAL_FOCAL_MM = 42.0


def solve_camera(video: Video, evidence: Evidence, focal_mm: float | None, progress: Progress) -> CameraPath:
    footage, tracks = video.footage, follow_background(video, evidence, progress)
    focal, known = (focal_mm / SENSOR_MM, True) if focal_mm else estimate_focal(tracks, USUAL_FOCAL_MM / SENSOR_MM)
    focals = follow_zoom(tracks, focal, footage.fps)
    longer_side = max(footage.width, footage.height)
    return CameraPath(focals * longer_side, known, camera_turns(tracks, focals), np.zeros((len(focals), 3)))
