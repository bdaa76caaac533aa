"""A panorama of clouds and wooded hills, infinitely far away."""

import cv2
import numpy as np

from .colours import colour, mix
from .light import direction
from .noise import fractal, ramp
from .view import View

LOWEST, HIGHEST = np.radians([-2, 34])


def random_panorama(width: int, cloudiness: float, rng: np.random.Generator) -> np.ndarray:
    """[width / 10, width, 3] Azimuth runs from -pi to pi, and elevation up the rows."""
    azimuths = np.linspace(-np.pi, np.pi, width, dtype=np.float32)
    elevations = np.linspace(LOWEST, HIGHEST, width // 10, dtype=np.float32)[:, None]
    rays = direction(*np.broadcast_arrays(azimuths, elevations))
    seed = rng.uniform(0, 32, 3).astype(np.float32)
    sky = mix(colour("CFE0EE"), colour("6FA0DC"), 1 - np.exp(-7 * rays[..., 2].clip(0)))

    overhead = seed + 2.4 * rays * np.array([1, 1, 3], np.float32) / (0.3 + rays[..., 2:].clip(0))
    cloud = fractal(overhead, 5, 0.55) + cloudiness - 0.6
    lighting = ramp(cloud - np.roll(cloud, -max(width // 500, 1), axis=0), -0.25, 0.2)
    panorama = mix(sky, mix(colour("C4CCDA"), 1.2 * colour("FFFCF6"), lighting), ramp(cloud, -0.05, 0.4))

    low = rays[: len(rays) // 4]
    for layer, (code, height, texture) in enumerate((("93A9BA", 0.05, 0.08), ("748E80", 0.028, 0.3))):
        skyline = height * (1 + 0.7 * fractal(4 * rays[0] + seed + 9 * layer, 6, 0.45))
        woods = np.exp(texture * fractal(low * np.array([40, 40, 130], np.float32) + seed, 3, 0.7))[..., None] * colour(
            code
        )
        panorama[: len(low)] = mix(panorama[: len(low)], woods, ramp(skyline - low[..., 2], -0.001, 0.001))
    return panorama


def backdrop(panorama: np.ndarray, view: View) -> np.ndarray:
    x, y, z = cv2.split(view.rays())
    columns = (np.arctan2(y, x) + np.pi) * ((panorama.shape[1] - 1) / (2 * np.pi))
    rows = (np.arctan2(z, np.hypot(x, y)) - LOWEST) * ((len(panorama) - 1) / (HIGHEST - LOWEST))
    places = np.dstack([columns, rows]).astype(np.float32)
    return cv2.remap(panorama, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # pyright: ignore
