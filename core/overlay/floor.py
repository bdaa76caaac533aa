"""The floor of the world view. Its grid shows travel, its shadow shows floating, and its hoofprints show sliding."""

from collections import deque
from collections.abc import Callable

import cv2
import numpy as np

from ..body.skeleton import Part
from ..result import Horse
from . import palette
from .footage_view import SUBPIXEL_BITS
from .looks import leg_weights

Projection = Callable[[np.ndarray], np.ndarray]

GRID_M = 0.5
CONTACT_M = 0.025
PRINT_SPACING_M = 0.03
PRINTS_PER_HOOF = 24
SHADOW_CELL_PX = 4
LEGS = ("LF", "RF", "LB", "RB")
CIRCLE = np.array([[np.cos(turn), np.sin(turn), 0] for turn in np.linspace(0, 2 * np.pi, 14, endpoint=False)])


class Floor:
    def __init__(self, horse: Horse, size: tuple[int, int]) -> None:
        self.size, self.tall = size, float(horse.vertices[:, 2].max())
        self.solid = np.flatnonzero(horse.part == Part.SKIN)[::4]
        self.hooves = [np.flatnonzero((horse.part == Part.HOOF) & (leg_weights(horse, (leg,)) > 0.5)) for leg in LEGS]
        self.prints: list[deque[np.ndarray]] = [deque(maxlen=PRINTS_PER_HOOF) for _ in LEGS]
        haze = np.linspace(1.3, -0.7, size[1]).clip(0, 1)[:, None].repeat(size[0], axis=1)
        self.backdrop = (palette.FLOOR + haze[..., None] * np.subtract(palette.SKY, palette.FLOOR)).astype(np.uint8)
        self.grid_depth = (42 * (1 - haze)).astype(np.uint8)

    def take_prints(self, vertices: np.ndarray) -> None:
        for hoof, prints in zip(self.hooves, self.prints, strict=True):
            spot = vertices[hoof].mean(axis=0) * [1, 1, 0]
            moved = not prints or np.linalg.norm(spot - prints[-1]) > PRINT_SPACING_M
            if moved and vertices[hoof, 2].min() < CONTACT_M:
                prints.append(spot)

    def draw(self, vertices: np.ndarray, project: Projection) -> np.ndarray:
        panel, centre = self.backdrop.copy(), vertices[self.solid].mean(axis=0)
        for leg, prints in zip(LEGS, self.prints, strict=True):
            colour = np.add(palette.LEFT if leg[0] == "L" else palette.RIGHT, palette.FLOOR) / 2
            for outline in _in_view(np.reshape(prints, (-1, 1, 3)) + 0.036 * self.tall * CIRCLE, project):
                cv2.fillConvexPoly(panel, outline, colour.tolist(), cv2.LINE_AA, SUBPIXEL_BITS)
        darkness = cv2.add(self._grid(centre, project), self._shadow(vertices, project))
        return cv2.subtract(panel, cv2.cvtColor(darkness, cv2.COLOR_GRAY2RGB))

    def _grid(self, centre: np.ndarray, project: Projection) -> np.ndarray:
        """Drawn cell by cell, so that no line passes behind the camera."""
        reach = int(3.2 * self.tall / GRID_M)
        x, y = (np.arange(-reach, reach + 1, dtype=np.float32) + np.round(centre[axis] / GRID_M) for axis in (0, 1))
        nodes = GRID_M * np.stack(np.broadcast_arrays(x[:, None], y, 0), axis=-1)
        pieces = [np.stack([line[:-1], line[1:]], axis=2).reshape(-1, 2, 3) for line in (nodes, nodes.swapaxes(0, 1))]
        lines = np.zeros(self.size[::-1], np.uint8)
        cv2.polylines(
            lines, list(_in_view(np.concatenate(pieces), project)), False, (255,), 1, cv2.LINE_AA, SUBPIXEL_BITS
        )
        return cv2.multiply(lines, self.grid_depth, scale=1 / 255)

    def _shadow(self, vertices: np.ndarray, project: Projection) -> np.ndarray:
        """Soft beneath the body, and dark only where a hoof is near the floor."""
        cell = max(self.size) / 600 * SHADOW_CELL_PX
        columns, rows = (round(side / cell) for side in self.size)
        shadow = np.zeros((rows, columns), np.float32)
        # Vertices, the height at which their shadow has faded, its blur in cells and its darkness.
        for chosen, fade, blur, darkness in ((self.solid, 1.0, 6, 105), (np.concatenate(self.hooves), 0.03, 1.8, 150)):
            points = vertices[chosen]
            x, y = (project(points * np.array([1, 1, 0], np.float32))[:, :2] / cell).astype(int).T
            inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
            layer = np.zeros_like(shadow)
            np.maximum.at(layer, (y[inside], x[inside]), np.exp(-points[inside, 2].clip(0) / (fade * self.tall)))
            layer = cv2.dilate(layer, np.ones((1, 3), np.uint8))
            shadow += darkness * cv2.GaussianBlur(layer, (0, 0), blur, sigmaY=0.45 * blur)
        return cv2.resize(shadow.clip(0, 255).astype(np.uint8), self.size)


def _in_view(shapes: np.ndarray, project: Projection) -> np.ndarray:
    """[shapes, corners, 3] in the world -> those well ahead of the camera, in OpenCV's fixed-point pixels."""
    points = project(shapes.reshape(-1, 3)).reshape(shapes.shape)
    return ((points[points[..., 2].min(axis=1) > 0.5, :, :2] - 0.5) * (1 << SUBPIXEL_BITS)).astype(np.int32)
