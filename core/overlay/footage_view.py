"""The left panel: the fit and the detected landmarks over the footage."""

import cv2
import numpy as np

from ..body.skeleton import PUBLIC_LANDMARKS
from ..result import Result
from . import palette
from .looks import clay_look
from .shading import draw_mesh

OPACITY, UNSEEN_OPACITY = 0.78, 0.3
LEAST_DOT_CONFIDENCE = 0.3
SUBPIXEL_BITS = 4
DOT_COLOURS = [{".L": palette.LEFT, ".R": palette.RIGHT}.get(name[-2:], palette.DOT) for name in PUBLIC_LANDMARKS]


class FootageView:
    def __init__(self, result: Result, size: tuple[int, int]) -> None:
        self.result, self.size, self.look = result, size, clay_look(result.horse)
        self.scale = max(size) / max(result.footage.width, result.footage.height)

    def draw(self, row: int, picture: np.ndarray, vertices: np.ndarray, normals: np.ndarray) -> np.ndarray:
        panel = cv2.resize(picture, self.size, interpolation=cv2.INTER_CUBIC)
        camera, seen = self.result.camera, self.result.motion.confidence[row] > 0
        focal_px, opacity = float(camera.focal_px[row]) * self.scale, OPACITY if seen else UNSEEN_OPACITY
        draw_mesh(panel, self.look, vertices, normals, camera.T_world_camera[row], focal_px, opacity)
        if self.result.evidence.presence[row] > 0:
            self._draw_landmarks(panel, row)
        if not seen:
            cv2.rectangle(panel, (0, 0), (self.size[0] - 1, self.size[1] - 1), palette.UNSEEN, 6)
        return panel

    def _draw_landmarks(self, panel: np.ndarray, row: int) -> None:
        evidence, unit = self.result.evidence, 1 << SUBPIXEL_BITS
        radius = float(np.clip(evidence.crops[row, 2] * self.scale / 130, 2, 4))
        dots = zip(evidence.landmarks[row], evidence.landmark_confidence[row], DOT_COLOURS, strict=False)
        for point, confidence, colour in dots:
            if confidence >= LEAST_DOT_CONFIDENCE:
                centre = ((point * self.scale - 0.5) * unit).astype(int).tolist()
                for grown, fill in ((1, palette.BAR), (0, colour)):
                    cv2.circle(panel, centre, int((radius + grown) * unit), fill, -1, cv2.LINE_AA, SUBPIXEL_BITS)
