"""What a re-solve may change, where it starts, and what it must hit. Lengths are in withers heights."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..motion.estimate import ANGLES, PELVIS, PER_FRAME, Estimate
from ..motion.landmarks import LEG_LANDMARKS, LandmarkTargets
from ..motion.robust import cauchy
from ..motion.surface import Posed, Surface
from .limbs import ALL_LEGS, EACH_LEG, SWINGS, TAIL, TRUNK

REACH_S, NEAR_S = 0.75, 0.12
"""How far a correction can be felt, and for how long an error of the fit usually lasts."""
FREE, YIELDING, HELD, PINNED = 0.5, 0.02, 0.003, 2e-4
"""How far an unknown may stray from where it starts."""
CARRIED = 0.3
"""A freedom that turns this share of a landmark moves it."""
LIFTED = 0.02
"""A planted hoof that is pinned higher than this was not planted."""


@dataclass(frozen=True)
class Plan:
    """Over the whole clip. Each correction edits these arrays in place."""

    surface: Surface
    times_s: Tensor
    start: Estimate
    targets: LandmarkTargets
    leeway: Tensor
    """[frames, PER_FRAME] 0 for what must stay."""
    open_contacts: Tensor
    """[frames, 4] True where a hoof's contact is to be decided again."""
    vouched: Tensor
    """[frames, 4] From 0 to 1: how surely the user has placed each leg."""
    pins: Tensor
    """[frames, landmarks, 2] Pixels from the picture's centre; NaN where there is none."""

    @classmethod
    def of(cls, surface: Surface, times_s: np.ndarray, start: Estimate, targets: LandmarkTargets) -> "Plan":
        leeway, open_contacts = torch.zeros_like(start.values), torch.zeros_like(start.contacts, dtype=torch.bool)
        pins = torch.full_like(targets.pixels, torch.nan)
        return cls(
            surface, torch.tensor(times_s).float(), start, targets, leeway, open_contacts, 0 * start.contacts, pins
        )

    def free(self, rows: np.ndarray) -> None:
        """For frames with new evidence of the whole horse."""
        self._allow(rows, FREE, torch.where(TAIL, HELD, FREE))
        self.open_contacts[rows] = True

    def swap(self, rows: np.ndarray, left: int, right: int) -> None:
        """The picture shows only how two legs swing, so each keeps its own lean and twist."""
        swings = ((EACH_LEG[leg] & SWINGS).nonzero()[:, 0].tolist() for leg in (left, right))
        exchange(self.start.values[:, ANGLES], rows, *swings)
        exchange(self.start.contacts, rows, [left], [right])
        self.open_contacts[self._away_s(rows[[0, -1]]) <= NEAR_S, left : right + 1] = True
        self._release(rows, EACH_LEG[left] | EACH_LEG[right])

    def pin_landmark(self, row: int, landmark: int, pixel: Tensor) -> None:
        self.pins[row, landmark] = pixel
        reach = self.surface.reach[self.surface.landmarks[landmark]] > CARRIED
        limb = reach & ~TRUNK & ~TAIL
        self._release(np.array([row]), limb if limb.any() else reach)
        self._spread(row, landmark, pixel)

    def pin_pose(self, row: int, posed: Estimate, pinned: Tensor) -> None:
        """`posed` is that one frame as the user set it, and `pinned` are the freedoms of the pinned bones."""
        before, after = (Posed(self.surface, each) for each in (self.start.of_frames(slice(row, row + 1)), posed))
        before, after = (each.pixels(each.points(self.surface.landmarks))[0] for each in (before, after))
        for landmark in ((after - before).norm(dim=1) > self.targets.spreads_px[row] / 2).nonzero()[:, 0].tolist():
            self._spread(row, landmark, after[landmark])
        turned = pinned | ((posed.values[0] - self.start.values[row])[ANGLES].abs() > HELD)
        self._release(np.array([row]), turned | EACH_LEG[(EACH_LEG & turned).any(1)].any(0))

    def hold_pose(self, row: int, posed: Estimate, pinned: Tensor, attached: Tensor) -> None:
        """This comes last. The bones above and below the pinned ones give way only to a pinned landmark of theirs."""
        reached = (self.surface.reach[self.surface.landmarks[self.pins[row, :, 0].isfinite()]] > CARRIED).any(0)
        held = torch.zeros(PER_FRAME, dtype=torch.bool)
        held[PELVIS], held[ANGLES] = True, pinned | (attached & (TRUNK | ~reached))
        self.start.values[row, held], self.leeway[row, held] = posed.values[0, held], PINNED

    def _release(self, rows: np.ndarray, freedoms: Tensor) -> None:
        """These freedoms may move around these rows. The rest gives only where it must."""
        whole = bool((freedoms & TRUNK).any())
        others = torch.where(TAIL, PINNED, torch.where(ALL_LEGS | whole, YIELDING, HELD))
        chosen = torch.where(SWINGS | TRUNK, FREE, YIELDING)  # a picture says little of what turns sideways
        self._allow(rows, FREE if whole else HELD, torch.where(freedoms, chosen, others))

    def _allow(self, rows: np.ndarray, pelvis: float, angles: Tensor) -> None:
        leeway, fading = torch.zeros(PER_FRAME), (1 - (self._away_s(rows) / REACH_S) ** 2).clamp(min=0) ** 3
        leeway[PELVIS], leeway[ANGLES] = pelvis, angles
        torch.maximum(self.leeway, fading[:, None] * leeway, out=self.leeway)

    def _spread(self, row: int, landmark: int, pixel: Tensor) -> None:
        """An error lasts, so in the frames around, the landmark is sought as far from the fit, ever less."""
        targets, near = self.targets, (-((self._away_s(np.array([row])) / NEAR_S) ** 2) / 2).exp()
        first, *_, last = (near > 0.01).nonzero()[:, 0].repeat_interleave(2).tolist()
        frames, here = slice(first, last + 1), row - first
        near, posed = near[frames], Posed(self.surface, self.start.of_frames(frames))
        points = posed.points(self.surface.landmarks[[landmark]])
        fitted, spread = posed.pixels(points)[:, 0], targets.spreads_px[row, landmark]
        step, seen, trust = pixel - fitted[here], targets.pixels[frames, landmark], targets.trust[frames, landmark]
        misled = 1 - (trust[here] > 0) * cauchy((pixel - seen[here]).norm(), 3 * spread)
        seen += (near / (near + (1 - near) * trust))[:, None] * (fitted + near[:, None] * step - seen)
        trust.clamp_(min=near)
        for leg in (leg for leg, landmarks in enumerate(LEG_LANDMARKS) if landmark in landmarks):
            others = [each for each in LEG_LANDMARKS[leg] if each != landmark and self.pins[row, each, 0].isnan()]
            targets.trust[frames, others] *= 1 - misled * near[:, None]
            self.vouched[frames, leg].clamp_(min=near)
            self.open_contacts[frames, leg] |= (near > 0.1) & (step.norm() > spread)
            rise = -step[1] * posed.in_camera(points)[here, 0, 2] / posed.estimate.focal_px[here, 0, 0]
            if landmark == LEG_LANDMARKS[leg][-1] and rise > LIFTED:
                self.start.contacts[frames, leg] *= near < 0.5

    def _away_s(self, rows: np.ndarray) -> Tensor:
        """[frames] The time to the nearest of these ascending rows."""
        marked = self.times_s[rows]
        after = torch.searchsorted(marked, self.times_s).clamp(max=len(marked) - 1)
        return torch.minimum(*((marked[each] - self.times_s).abs() for each in (after, (after - 1).clamp(min=0))))


def exchange(values: Tensor | np.ndarray, rows: np.ndarray, first: list[int], second: list[int]) -> None:
    """Two sets of columns, in place."""
    values[rows[:, None], first + second] = values[rows[:, None], second + first]  # pyright: ignore[reportArgumentType]
