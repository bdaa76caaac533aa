"""The VarenPoser clips on which the gait report is measured."""

from math import ceil, pi
from pathlib import Path
from typing import NamedTuple

from ..training.synthetic.cameras import CAMERAS
from ..training.synthetic.clips import Shot
from ..training.synthetic.gaits import GAITS
from ..training.synthetic.varenposer import BENCHMARK_SEEDS, random_shot
from .varenposer import Case, filmed_case

_ROUNDS = (
    ("walk", "trot", "canter_left", "gallop", "pace", "tolt", "stand"),
    ("walk", "trot", "canter_right", "gallop", "pace", "tolt", "idle"),
)
_FRAME_RATES = (25, 30, 24)
_STRIDES, _UNEVEN_STRIDES, _STANDING_S = 3.2, 4.6, 1.2


class Script(NamedTuple):
    seed: int
    action: str
    gait: str
    camera: str
    fps: int
    frames: int
    heading: float | None = None
    """With one, the horse is also bare and alone."""

    def shot(self, finer: int = 1) -> Shot:
        """The same motion, with `finer` times as many steps between its frames."""
        frames, fps, plain = (self.frames - 1) * finer + 1, self.fps * finer, self.heading is not None
        return random_shot(
            self.seed, frames, fps, camera=self.camera, action=self.action, heading=self.heading, plain=plain
        )

    def case(self, folder: Path) -> Case:
        return filmed_case(self.shot(), folder / f"{self.seed % 10_000}-{self.camera}-{self.action}.mp4")


def even_script(number: int) -> Script:
    """Gaits and cameras are taken in turn, so that 35 clips hold every pairing."""
    action, fps = _ROUNDS[number // 7 % 2][number % 7], _FRAME_RATES[number % 3]
    gait = "stand" if action == "idle" else action.split("_")[0]
    seconds = _STRIDES / GAITS[gait].hertz if gait in GAITS else _STANDING_S
    return Script(BENCHMARK_SEEDS[1000 + number], action, gait, list(CAMERAS)[number % 5], fps, ceil(seconds * fps))


def uneven_script(number: int) -> Script:
    """A trot with 20 mm of asymmetry, from the cameras that keep it in the picture for long enough.

    Two in three are filmed as for a measurement, from the side. The third is any shot.
    """
    camera, fps = list(CAMERAS)[1 + number % 4], _FRAME_RATES[number // 2 % 3]
    heading = (0.0, pi, None)[number % 3]
    frames = ceil(_UNEVEN_STRIDES / GAITS["trot"].hertz * fps)
    return Script(BENCHMARK_SEEDS[2000 + number], "uneven_trot", "trot", camera, fps, frames, heading)
