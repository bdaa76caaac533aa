"""The camera's lens and path, from the footage's background."""

from dataclasses import replace

import numpy as np

from ..progress import Progress
from ..result import Evidence, Footage
from ..video import Video
from .ground import fit_ground, hoof_nearness
from .models import explain
from .path import SENSOR_MM, CameraPath
from .resection import resect
from .sightings import scenery
from .tracks import Tracks, follow_background, horse_box
from .transfer import PLACE, ZOOM

USUAL_FOCAL_MM = 42.0
USUAL_DEVIATION, KNOWN_DEVIATION, GIVEN_DEVIATION = 0.45, 0.03, 1e-5
"""Of the focal length's logarithm."""
FEWEST_SURE = 0.2
"""With a smaller share of its steps measured, a path is made of chance matches."""


def solve_camera(video: Video, evidence: Evidence, focal_mm: float | None, progress: Progress) -> CameraPath:
    """The path of one shot. Under a zoom, `focal_mm` is the median focal length."""
    return path_of(follow_background(video, evidence, progress), video.footage, evidence, focal_mm)


def path_of(tracks: Tracks, footage: Footage, evidence: Evidence, focal_mm: float | None) -> CameraPath:
    times_s, count = footage.times_s, len(footage.times_s)
    lens, longer_side = (focal_mm or USUAL_FOCAL_MM) / SENSOR_MM, max(footage.width, footage.height)
    unknown = replace(CameraPath.still(count, lens * longer_side, bool(focal_mm)), sure=np.arange(count) == 0)
    seen = scenery(tracks, times_s)
    if not len(seen.cameras):
        return unknown
    bundle = explain(seen, lens * max(tracks.size), GIVEN_DEVIATION if focal_mm else USUAL_DEVIATION)
    cameras, sure = resect(tracks, seen, bundle, times_s)
    if sure[1:].mean() < FEWEST_SURE:
        return unknown
    if bundle.still:
        return replace(unknown, sure=sure)
    focal_px = np.exp(cameras.values[:, ZOOM]) * longer_side / max(tracks.size)
    if focal_mm:
        focal_px *= lens * longer_side / np.median(focal_px)
    known = bool(focal_mm) or bundle.focal_deviation < KNOWN_DEVIATION
    boxes = np.stack([horse_box(evidence, row) for row in tracks.keyframes]) * max(tracks.size) / longer_side
    boxes -= np.divide(tracks.size, 2)
    path = CameraPath(focal_px, known, cameras.rotations, cameras.values[:, PLACE], sure=sure)
    if (ground := fit_ground(bundle, seen, boxes)) is not None or not bundle.model.travels:
        return replace(path, ground=ground)
    return replace(path, hoof_nearness=hoof_nearness(bundle, seen, boxes, tracks.keyframes))
