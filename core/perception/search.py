"""Finding horses in one picture, with no hint or from a point on one."""

import cv2
import numpy as np
from scipy import ndimage

from .backbone import GRID
from .crops import FILL, box_of, window_around
from .head import MASK_PX
from .network import Network, Sighting

PRESENT, CONVINCING = 0.5, 0.9
"""The presence that it takes to go on following a horse, and to start."""
BLURRED_WINDOW_PX, CLEAR_LANDMARKS = 70, 0.7
"""The head was trained on no smaller window. In one, any brown smudge may pass, so the landmarks must be clear too."""
SMALLEST_WINDOW_PX = 24
SMALLEST_MASK = 0.02
"""As a share of the window."""
CANDIDATES = 3
SETTLING_LOOKS = 4


def body_of(sighting: Sighting) -> np.ndarray:
    """The mask without stray specks. A post or a rider may part a horse, so more than one piece stays."""
    pieces, _ = ndimage.label(sighting.masks > 127)  # pyright: ignore[reportGeneralTypeIssues]
    areas = np.bincount(pieces.ravel())
    areas[0] = 0
    return (areas > 0.02 * areas.max())[pieces]


def shows_horse(sighting: Sighting) -> bool:
    return bool(sighting.presence > PRESENT and body_of(sighting).mean() > SMALLEST_MASK)


def convinces(sighting: Sighting) -> bool:
    legible = sighting.crops[2] >= BLURRED_WINDOW_PX or sighting.landmark_confidence.mean() > CLEAR_LANDMARKS
    return bool(sighting.presence > CONVINCING and legible)


def next_window(sighting: Sighting) -> np.ndarray:
    """The window that would frame this horse well."""
    corner, side = sighting.crops[:2], sighting.crops[2]
    sure = sighting.landmarks[sighting.landmark_confidence > 0.5]
    corners = np.concatenate([corner + box_of(body_of(sighting)) * side / MASK_PX, sure])
    box = np.stack([corners.min(0), corners.max(0)])
    return window_around(box, min(FILL, np.ptp(box, axis=0).max() / SMALLEST_WINDOW_PX))


def area_of(sighting: Sighting) -> float:
    """Square pixels."""
    return float(body_of(sighting).mean() * sighting.crops[2] ** 2)


def prominence(sighting: Sighting) -> float:
    """Large, whole and clearly seen horses come first."""
    return float(sighting.presence * np.sqrt(area_of(sighting)) * sighting.landmark_confidence.mean())


def covers(sighting: Sighting, point: np.ndarray) -> bool:
    """Whether a pixel is on the horse, or as near as a click would be."""
    cells = np.argwhere(body_of(sighting))[:, ::-1] + 0.5
    offsets = cells / MASK_PX - (point - sighting.crops[:2]) / sighting.crops[2]
    return bool(np.linalg.norm(offsets, axis=1).min() < 0.06)


def settle(network: Network, picture: np.ndarray, window: np.ndarray) -> Sighting | None:
    """Look, reframe and look again, until the window fits the horse."""
    sighting = network.look(picture, window)
    for _ in range(SETTLING_LOOKS - 1):
        if not body_of(sighting).any():
            break
        window = next_window(sighting)
        if is_close(window, sighting.crops, 0.06):
            break
        sighting = network.look(picture, window)
    return sighting if shows_horse(sighting) else None


def is_close(window: np.ndarray, other: np.ndarray, tolerance: float) -> bool:
    shift = np.abs(window[:2] + window[2] / 2 - other[:2] - other[2] / 2).max() / other[2]
    return bool(max(shift, abs(np.log(window[2] / other[2]))) < tolerance)


def find_horses(network: Network, picture: np.ndarray, closely: bool = False) -> list[Sighting]:
    """`closely` looks at overlapping tiles, for a horse that is too small to show in the whole picture."""
    size = np.array(picture.shape[1::-1], float)
    regions = _tiles(size) if closely else [window_around(np.stack([0 * size, size]), 1.0)]
    blobs = [blob for region in regions for blob in _blobs(network.look(picture, region))]
    strongest = sorted(blobs, key=lambda blob: -blob[0])[:CANDIDATES]
    windows = [window for mass, window in strongest if mass > 0.25 * strongest[0][0]]
    return [sighting for window in windows if (sighting := settle(network, picture, window)) and convinces(sighting)]


def horse_at(network: Network, picture: np.ndarray, point: np.ndarray) -> Sighting | None:
    """The horse under a pixel. Its size is not known, so the windows grow until one finds it."""
    found = []
    for side in max(picture.shape[:2]) * np.array([0.12, 0.25, 0.5, 0.9]):
        sighting = settle(network, picture, np.array([*(point - side / 2), side]))
        if sighting and covers(sighting, point):
            found.append(sighting)
    return max(found, key=lambda sighting: float(sighting.landmark_confidence.mean()), default=None)


def coat_colours(picture: np.ndarray, sighting: Sighting) -> np.ndarray:
    """[9, 3] The deciles of the Lab colour, which suit a pied coat too. Lightness counts half, because of shade."""
    pixels = sighting.crops[:2] + (np.argwhere(body_of(sighting))[:, ::-1] + 0.5) * sighting.crops[2] / MASK_PX
    columns, rows = pixels.clip(0, np.subtract(picture.shape[1::-1], 1)).astype(int).T
    colours = cv2.cvtColor(picture[None, rows, columns], cv2.COLOR_RGB2Lab)[0] * [0.2, 1, 1]
    return np.quantile(colours, np.arange(1, 10) / 10, axis=0)


def _tiles(size: np.ndarray) -> list[np.ndarray]:
    side = 0.4 * size.max()
    lefts, tops = (np.linspace(0, length - side, max(int(np.ceil(length / side + 0.1)), 1)) for length in size)
    return [np.array([left, top, side]) for left in lefts for top in tops]


def _blobs(sighting: Sighting) -> list[tuple[float, np.ndarray]]:
    """The weight of each patch of horse, and a window around it."""
    pieces, count = ndimage.label(sighting.any_horse > max(0.12, 0.4 * sighting.any_horse.max()))  # pyright: ignore[reportGeneralTypeIssues]
    corner, cell = sighting.crops[:2], sighting.crops[2] / GRID
    return [
        (float(sighting.any_horse[pieces == piece].sum()), window_around(corner + cell * box_of(pieces == piece), 0.72))
        for piece in range(1, count + 1)
    ]
