"""The demo's clip: `python -m hoofprint.training.synthetic.demo` writes `demo/horse.mp4`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ...core.body.model import load_body
from ...core.video.writer import write_video
from .actions import planned
from .clips import Shot, film, trunk_path
from .coats import Coat
from .colours import colour
from .ground import Ground, grass
from .horses import Individual
from .light import daylight, direction
from .paddock import build_paddock
from .render import Quality
from .sequences import sequence_of
from .view import View

OUTPUT = Path(__file__).parents[2] / "demo" / "horse.mp4"
FRAMES, FPS, SIZE = 60, 24, (960, 540)
QUALITY = Quality(samples=3, sun_reach=12.5, sun_cells=4096, sky_directions=28, sky_cells=128)
DEFOCUS_PX = 1.3
COAT_SEED, MOTION_SEED, PADDOCK_SEED = 14, 7, 0
SHAPE = {
    "leg_length": 1.5,
    "belly_depth": -0.6,
    "neck_length": 0.4,
    "neck_crest": 0.8,
    "head_length": -0.5,
    "mane_length": 0.8,
    "tail_fullness": 1.0,
}


def demo_shot() -> Shot:
    """A bay with a blaze and three socks trots across a paddock, towards a camera that pans with it."""
    shape = torch.tensor([SHAPE.get(name, 0.0) for name in load_body().shape_names])
    coat = Coat("bay", "blaze", socks=(0.17, 0.2, 0.14, 0), gloss=0.95, mottling=0.14)
    individual = Individual.of(shape, coat, np.random.default_rng(COAT_SEED))
    times_s = np.arange(FRAMES) / FPS
    sequence = sequence_of("trot", planned("trot", individual.rest_joints, times_s, np.random.default_rng(MOTION_SEED)))
    path = trunk_path(individual, sequence.angles, sequence.pelvis_positions, FPS)
    eye = np.array([path[-1, 0] + 1.6, path[-1, 1] - 9.0, 0.95])
    views = [View.aimed(eye, target, 3000.0, SIZE) for target in path]

    rng = np.random.default_rng(PADDOCK_SEED)
    ground = Ground(colour("587436"), colour("828A4C"), 0.3, 3.0)
    light = daylight(direction(np.radians(-44), np.radians(44)), 1.55, 0.55, 1.1, ground.albedo)._replace(haze=0.0012)
    paddock = build_paddock(path[FRAMES // 2] * (1, 1, 0), 11.0, ground, light, 1.0, rng)
    # Blades grow where the camera looks, and thin out with distance.
    first, last = (np.arctan2(*(target - eye)[1::-1]) for target in (path[0], path[-1]))
    azimuths, distances = rng.uniform(last - 0.2, first + 0.2, 160_000), 6.5 + rng.gamma(1.4, 3.2, 160_000)
    roots = eye[:2] + distances[:, None] * direction(azimuths, 0 * azimuths)[:, :2]
    paddock = replace(paddock, near=[*paddock.near, grass(ground, roots, 0.026, 0.007, rng)])
    return Shot(individual, times_s, sequence, "pan", views, lambda: paddock, defocus_px=DEFOCUS_PX)


def main() -> None:
    OUTPUT.parent.mkdir(exist_ok=True)
    images = (picture.image for picture in film(demo_shot(), QUALITY))
    write_video(OUTPUT, images, FPS, {"preset": "veryslow", "crf": "24", "maxrate": "2700k", "bufsize": "1200k"})


if __name__ == "__main__":
    main()
