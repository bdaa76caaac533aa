"""The term that holds landmarks where the user put them. Pins are as in `Plan.pins`, and lengths in withers heights."""

import torch
from torch import Tensor
from torch.nn import functional

from ..motion.banded import NormalEquations
from ..motion.estimate import ANGLES, HIGHEST, LOWEST, Estimate
from ..motion.surface import NEAREST_DEPTH, Posed, Surface

LONGEST_PULL = 0.12
"""The linearisation holds only so far."""
DEPTH_DAMPING = 0.02
"""Of a pin's weight. Where the floor is at odds with a pin, the leg would otherwise flee along the line of sight."""


def pinned_rows(pins: Tensor) -> list[int]:
    return pins.isfinite().flatten(1).any(1).nonzero()[:, 0].tolist()


def furthest_miss(surface: Surface, estimate: Estimate, pins: Tensor) -> float:
    posed = Posed(surface, estimate)
    points = posed.points(surface.landmarks)
    return float(((posed.pixels(points) - pins) / _scales(posed, points)).norm(dim=2).nan_to_num().max())


def add_pins(equations: NormalEquations, frame: slice, posed: Posed, pins: Tensor, spread: float) -> None:
    """Those of one frame."""
    pinned = pins[0, :, 0].isfinite()
    indices = posed.surface.landmarks[pinned]
    points, count = posed.points(indices), len(indices)
    scales = _scales(posed, points)
    misses = (posed.pixels(points) - pins[:, pinned]) / scales
    misses *= (LONGEST_PULL / misses.norm(dim=2, keepdim=True)).clamp(max=1)
    axes = torch.eye(2).repeat(count, 1) / scales.repeat_interleave(2, dim=1)
    across = posed.pixel_jacobian(indices.repeat_interleave(2), points.repeat_interleave(2, dim=1), axes)
    along = posed.jacobian(indices, points, functional.normalize(points - posed.camera, dim=2))
    jacobian, misses = torch.cat([across, along], dim=1), functional.pad(misses.flatten(1), (0, count))
    weights = torch.tensor([[1.0] * 2 * count + [DEPTH_DAMPING] * count]) / spread**2
    # A pin is firmer than the joints' limits, so it must not count on a joint that it presses against one.
    angles, slopes = posed.estimate.values[:, None, ANGLES], misses[:, None] @ jacobian[..., ANGLES]
    jacobian[..., ANGLES] *= ~(((angles <= LOWEST) & (slopes > 0)) | ((angles >= HIGHEST) & (slopes < 0)))
    equations.add(frame, jacobian.double(), misses.double(), weights.double())


def _scales(posed: Posed, points: Tensor) -> Tensor:
    """[frames, points, 1] The pixels in a withers height."""
    return posed.estimate.focal_px / posed.in_camera(points)[..., 2:].clamp(min=NEAREST_DEPTH)
