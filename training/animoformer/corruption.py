"""The mistakes that perception makes on real footage. Lengths in the picture are in crops."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.animoformer.inputs import Track, heading_bins, twin_landmarks
from ...core.body.skeleton import LANDMARKS
from ...core.motion.landmarks import SPREADS
from .dice import Dice

LIMBS = (
    ("nose", "poll", "eye", "chin"),
    ("elbow", "carpus", "fore_fetlock", "fore_hoof"),
    ("stifle", "hock", "hind_fetlock", "hind_hoof"),
    ("tail_middle", "tail_tip"),
    ("withers", "tail_base", "crest", "back", "belly", "shoulder", "hip"),
)
"""Landmarks that go wrong together."""
LOWER_LEG = ("carpus", "fore_fetlock", "fore_hoof", "hock", "hind_fetlock", "hind_hoof")
ONE_PEAK = 0.06
"""A left and a right landmark closer than this share a peak of the heatmap."""


class Corruption(nn.Module):
    spreads: Tensor
    limbs: Tensor
    lower_legs: Tensor

    def __init__(self) -> None:
        super().__init__()
        parts = [name.partition(".")[0] for name in LANDMARKS]
        limbs = [next(index for index, limb in enumerate(LIMBS) if part in limb) for part in parts]
        self.register_buffer("spreads", SPREADS[:, None].clone())
        self.register_buffer("limbs", torch.tensor(limbs))
        self.register_buffer("lower_legs", torch.tensor([part in LOWER_LEG for part in parts]))

    def perceive(
        self, offsets: Tensor, pelvis: Tensor, headings: Tensor, clock_s: Tensor, dice: Dice
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
        """A `Track`'s fields up to its headings, from landmarks around the pelvis in the camera's axes."""
        count, twins = len(LANDMARKS), twin_landmarks(dice.device)
        hardship = 0.6 + 3 * dice.uniform(0, 1) ** 3
        # A mistaken lens shows more or less perspective than it should.
        rays = functional.normalize(pelvis, dim=2)[:, :, None]
        along = (offsets * rays).sum(3, keepdim=True)
        placed = pelvis[:, :, None] + offsets + (0.3 * dice.normal(1, 1)).clamp(-0.6, 0.3) * along * rays
        points = placed[..., :2] / placed[..., 2:].clamp(min=0.3)
        depths = (along - along.mean(2, keepdim=True))[..., 0]

        in_picture = _in_picture(points, clock_s, dice)
        centres, sizes = _crops(points, in_picture, dice)
        points = (points - centres[:, :, None]) / sizes[..., None]
        behind = self.lower_legs * (depths > depths[..., twins])
        doubts = self._doubts(points, behind, hardship, clock_s, dice)
        points, confidence = self._blurred(points, doubts, hardship, clock_s, dice)
        points, confidence, odds = self._confused(points, confidence, behind, hardship, clock_s, dice)
        points = torch.where(in_picture[..., None], points, 0.3 * dice.jitter(count, 2))
        confidence = confidence * torch.where(in_picture, 1, (1.5 * dice.jitter(count) - 4).sigmoid())

        means = (depths + depths[..., twins]) / 2
        depths = dice.uniform(0.6, 1.1, 1) * (means + (depths - means) * (odds / 3).tanh())
        depths = depths + 0.025 * hardship[..., None] * (dice.drift(3 * clock_s, count) + 0.5 * dice.jitter(count))
        parted = (points - points[:, :, twins]).norm(dim=3) > ONE_PEAK * (1 + 0.15 * dice.jitter(1))
        lost = dice.chance(0.12) & (dice.drift(4 * clock_s) + 0.3 * dice.jitter() > 0.6)
        return (
            (11 - 2 * hardship + 1.5 * dice.jitter()).sigmoid().clamp(min=0.3) * ~lost,
            torch.cat([centres, sizes], dim=2),
            centres[:, :, None] + sizes[..., None] * points.clamp(-0.5, 0.5),
            confidence,
            depths,
            odds.abs() * parted,
            _heading_odds(headings, hardship, clock_s, dice),
        )

    def disturb(self, track: Track) -> Track:
        """A little more of the same, so that a small set of recorded evidence is not learned by heart."""
        dice, count = Dice(track.presence.shape[0], track.presence.shape[1], track.presence.device), len(LANDMARKS)
        twins = twin_landmarks(dice.device)
        noise = 0.5 * self._paired(dice.normal(count, 2)) * self.spreads + 0.002 * dice.jitter(count, 2)
        points = track.landmarks + track.crops[..., 2, None, None] * dice.uniform(0, 1.4, 1, 1) * noise
        runs = dice.drift(6 * track.times_s, len(LIMBS)) + 0.4 * dice.jitter(len(LIMBS))
        exchanged = (runs > 1.3)[..., self.limbs] & self.lower_legs & dice.chance(0.5, 1)
        confidence = track.confidence ** (0.3 * (dice.normal(1) + dice.jitter(count))).exp()
        return track._replace(
            crops=track.crops + 0.01 * track.crops[..., 2:] * (dice.normal(3) + 0.5 * dice.jitter(3)),
            landmarks=torch.where(exchanged[..., None], points[:, :, twins], points),
            confidence=torch.where(exchanged, confidence[..., twins], confidence),
            depths=track.depths + 0.02 * dice.normal(count),
            side_odds=track.side_odds * torch.where(exchanged, 0.4, dice.log_uniform(0.7, 1.4, 1)),
        )

    def _paired(self, noise: Tensor) -> Tensor:
        """Noise of [windows, frames, landmarks, ...], made much the same on the left and on the right."""
        return 0.9 * noise + 0.45 * noise[:, :, twin_landmarks(noise.device)]

    def _doubts(self, points: Tensor, behind: Tensor, hardship: Tensor, clock_s: Tensor, dice: Dice) -> Tensor:
        """[windows, frames, landmarks] About 0 for a clear landmark, and 4 for a guess."""
        count = len(LANDMARKS)
        flicker = 0.5 * dice.drift(8 * clock_s, count) + 0.45 * dice.jitter(count)
        doubts = flicker + hardship.log()[..., None] + 0.7 * self.lower_legs + 0.4 * behind
        doubts = doubts + (self.limbs == LIMBS.index(("tail_middle", "tail_tip"))) * dice.uniform(0.5, 3.5, 1)
        # A fence, a handler or long grass.
        passing = (clock_s - clock_s.mean(1, keepdim=True))[..., None, None] * 0.4 * dice.normal(1, 2)
        away = (points - dice.uniform(-0.45, 0.45, 1, 2) - passing).abs() / dice.log_uniform(0.04, 0.6, 1, 2)
        return doubts + (away.amax(3) < 1) * dice.chance(0.3, 1) * dice.uniform(1, 4, 1)

    def _blurred(
        self, points: Tensor, doubts: Tensor, hardship: Tensor, clock_s: Tensor, dice: Dice
    ) -> tuple[Tensor, Tensor]:
        count = len(LANDMARKS)
        # Real horses, and the labels that perception learned from, are not our mesh.
        bias = dice.uniform(0.15, 0.9, 1, 1) * self.spreads * self._paired(dice.normal(count, 2))
        wander = 0.002 * dice.jitter(count, 2) + 0.0025 * dice.drift(7 * clock_s, count, 2)
        wander = wander * (0.7 + (0.75 * doubts.clamp(max=5) - 0.6).exp())[..., None] * (self.spreads / 0.012).sqrt()
        # A point jumps away, or a whole limb does: to a shadow, a handler or another horse.
        strays = dice.jitter(count) + 0.4 * doubts > 3.1
        runs = dice.drift(5 * clock_s, len(LIMBS)) + 0.4 * dice.jitter(len(LIMBS)) + 0.35 * hardship[..., None]
        borrowed = (runs > 2.5)[..., self.limbs] & (self.limbs < len(LIMBS) - 1) & dice.chance(0.75, count)
        jumps = (
            strays[..., None] * dice.jitter(count, 2)
            + borrowed[..., None] * dice.normal(len(LIMBS), 2)[:, :, self.limbs]
        )
        sureness = 4 + 0.6 * dice.normal(1) - 1.2 * doubts - 1.2 * (strays | borrowed) + 0.6 * dice.jitter(count)
        return points + bias + wander + 0.15 * jumps, sureness.sigmoid()

    def _confused(
        self, points: Tensor, confidence: Tensor, behind: Tensor, hardship: Tensor, clock_s: Tensor, dice: Dice
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Sides exchanged or merged. Also the log odds that perception gives to the true way round."""
        count, twins, limbs = len(LANDMARKS), twin_landmarks(dice.device), len(LIMBS)
        gaps = points[:, :, twins] - points
        close = (1.3 - gaps.norm(dim=3, keepdim=True) / ONE_PEAK).clamp(0, 1)
        points = points + gaps * close * dice.uniform(0, 0.5, 1, 1)
        runs = dice.drift(9 * clock_s, limbs)[..., self.limbs] + 0.7 * dice.jitter(count) + 0.35 * hardship[..., None]
        on_one_leg = (runs > 2.1 + 2 * gaps.norm(dim=3)) & behind
        points = torch.where(on_one_leg[..., None], points[:, :, twins] + 0.008 * dice.jitter(count, 2), points)
        confidence = confidence * torch.where(on_one_leg, (dice.jitter(count) + 0.8).sigmoid(), 1)

        odds = 6.2 - 1.1 * hardship[..., None] + 1.7 * dice.normal(limbs) + dice.jitter(limbs)
        odds = odds + dice.uniform(1, 3.2, 1) * dice.drift(dice.log_uniform(2, 15) * clock_s, limbs)
        own = dice.jitter(count)
        odds = odds[..., self.limbs] + 0.8 * (own + own[..., twins]) + 2.5 * ~self.lower_legs
        exchanged = odds < 0
        return (
            torch.where(exchanged[..., None], points[:, :, twins], points),
            torch.where(exchanged, confidence[..., twins], confidence),
            odds * dice.log_uniform(0.6, 1.5, 1),
        )


def _in_picture(points: Tensor, clock_s: Tensor, dice: Dice) -> Tensor:
    """[windows, frames, landmarks] False beyond an edge of the picture, which now and then cuts the horse."""
    across = torch.where(dice.chance(0.6, 1), points[..., 0], points[..., 1]) * (2 * dice.chance(0.7, 1) - 1)
    low, high = across.aminmax(dim=2, keepdim=True)
    kept = (dice.uniform(0.4, 1, 1) + 0.15 * dice.drift(2 * clock_s, 1)).clamp(min=0.3)
    return (across <= low.lerp(high, kept)) | dice.chance(0.85, 1)


def _crops(points: Tensor, in_picture: Tensor, dice: Dice) -> tuple[Tensor, Tensor]:
    low = points.masked_fill(~in_picture[..., None], torch.inf).amin(2)
    high = points.masked_fill(~in_picture[..., None], -torch.inf).amax(2)
    whole = (points.amax(2) - points.amin(2)).amax(2, keepdim=True)
    sizes = (high - low).amax(2, keepdim=True).maximum(0.4 * whole) / dice.uniform(0.7, 0.88, 1)
    jitter = dice.uniform(0.003, 0.016, 1) * dice.jitter(3)
    return (low + high) / 2 + sizes * (0.025 * dice.normal(2) + jitter[..., :2]), sizes * (1 + jitter[..., 2:])


def _heading_odds(headings: Tensor, hardship: Tensor, clock_s: Tensor, dice: Dice) -> Tensor:
    """A peak near the truth, and at times another for the view that looks alike."""
    bins = heading_bins(dice.device)
    seen = (headings + (0.07 + 0.05 * hardship) * (dice.drift(2 * clock_s) + 0.3 * dice.jitter()))[..., None]
    alike = torch.where(dice.chance(0.7, 1), -seen, seen + torch.pi)
    sharpness = dice.uniform(10, 15, 1) / hardship[..., None] ** 0.4
    misled = (1.1 * hardship - 7.5 + 1.8 * dice.drift(5 * clock_s) + 0.7 * dice.jitter()).sigmoid()[..., None]
    true, false = ((sharpness * (bins - peak).cos()).softmax(2) for peak in (seen, alike))
    floor = dice.log_uniform(1e-4, 3e-3, 1) * hardship[..., None]
    return functional.normalize((true.lerp(false, misled) + floor) * (0.15 * dice.jitter(len(bins))).exp(), 1, dim=2)
