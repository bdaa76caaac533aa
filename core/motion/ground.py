"""The fit's floor terms: nothing sinks in, something stands on it, and a hoof that stands does not slide."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from .banded import NormalEquations
from .estimate import PELVIS, PER_FRAME
from .robust import cauchy, geman_mcclure
from .surface import Posed
from .timeline import Timeline

TOES, SOLES = slice(0, 4), slice(0, 8)
SINK_SPREAD, SUPPORT_SPREAD, CONTACT_SPREAD = 0.003, 0.01, 0.007
BEARING_SPREAD = 0.03
CONTACT_HEIGHT = 0.03
SLIDE_SPREAD = 0.08
"""Withers heights per second."""
STRIDE_S, LONGEST_LEAP_S = 0.8, 1.5


def add_floor(
    equations: NormalEquations,
    frames: slice,
    posed: Posed,
    contacts: Tensor,
    hooves_seen: Tensor,
    lively: Tensor,
    reach: float,
) -> None:
    """The lowest point is drawn down from as far as `reach`; above that the horse is in the air."""
    points = posed.points(posed.surface.probes)
    heights = points[..., 2]
    weights = (heights < 0) * cauchy(heights, 3 * reach) / SINK_SPREAD**2
    lowest = heights == heights.amin(1, keepdim=True)
    weights += lowest * geman_mcclure(heights, reach) / (SUPPORT_SPREAD * (1 + 2 * lively)) ** 2
    # A calm horse has a hoof down at each end, and so is any hoof that is not seen.
    ends = heights[:, TOES].unflatten(1, (2, 2))
    bearing = (ends == ends.amin(2, keepdim=True)).flatten(1).float().maximum(1 - hooves_seen) * (1 - lively).clamp(
        min=0
    )
    weights[:, TOES] += bearing * cauchy(heights[:, TOES], 0.15) / BEARING_SPREAD**2
    # A heel rises before its toe leaves the floor.
    weights[:, SOLES] += (
        torch.cat([contacts, 0.2 * contacts], dim=1) * cauchy(heights[:, SOLES], CONTACT_HEIGHT) / CONTACT_SPREAD**2
    )
    up = torch.tensor([0.0, 0, 1]).expand_as(points)
    equations.add(frames, posed.jacobian(posed.surface.probes, points, up), heights, weights)


def add_no_slide(equations: NormalEquations, posed: Posed, contacts: Tensor, timeline: Timeline) -> None:
    toes = posed.points(posed.surface.probes[TOES])
    speeds = toes[..., :2].diff(dim=0).norm(dim=2) / timeline.steps_s
    weights = torch.minimum(contacts[1:], contacts[:-1]) * cauchy(speeds, 6 * SLIDE_SPREAD)
    weights /= (SLIDE_SPREAD * timeline.steps_s) ** 2
    axes = torch.eye(3)[:2].repeat(4, 1).expand(len(toes), -1, -1)
    jacobian = posed.jacobian(posed.surface.probes[TOES].repeat_interleave(2), toes.repeat_interleave(2, dim=1), axes)
    equations.add_changes(jacobian[..., :PER_FRAME], toes[..., :2].flatten(1), weights.repeat_interleave(2, dim=1))


def find_contacts(posed: Posed, timeline: Timeline, hooves_seen: Tensor) -> Tensor:
    """[frames, 4] From 0 to 1: how surely each hoof stands, being low and as still as the floor."""
    soles = posed.points(posed.surface.probes[SOLES]).unflatten(1, (2, 4))
    heights = soles[..., 2].amin(1)
    low = geman_mcclure(
        (heights - heights.amin(1, keepdim=True).clamp(max=CONTACT_HEIGHT)).clamp(min=0), 1.5 * CONTACT_HEIGHT
    )
    if len(heights) == 1:
        return low
    floor = floor_velocity(posed, timeline)
    pace = (timeline.velocity(posed.estimate.values[:, PELVIS][:, :2]) - floor).norm(dim=1, keepdim=True)
    slips = (timeline.velocity(soles[:, 0, :, :2]) - floor[:, None]).norm(dim=2)
    return low * torch.exp(-((slips / (0.25 + 0.45 * pace)) ** 2)) * hooves_seen


def floor_velocity(posed: Posed, timeline: Timeline) -> Tensor:
    """[frames, 2] How the lowest toe usually moves: not at all, unless the camera travels and is taken to be fixed."""
    toes = posed.points(posed.surface.probes[TOES])
    lowest = timeline.velocity(toes[..., :2])[torch.arange(len(toes)), toes[..., 2].argmin(1)]
    usual = ndimage.median_filter(lowest.numpy(), (timeline.frames_in(2 * STRIDE_S), 1), mode="mirror")
    return timeline.blur(torch.from_numpy(np.asarray(usual)), STRIDE_S / 2)


def lasting_height(posed: Posed, timeline: Timeline) -> Tensor:
    """[frames, 1] How far the horse is off the floor for longer than any leap lasts."""
    lowest = posed.points(posed.surface.probes)[..., 2].amin(1, keepdim=True).numpy()
    lasting = ndimage.grey_opening(lowest, (timeline.frames_in(LONGEST_LEAP_S), 1), mode="nearest")
    return timeline.blur(torch.from_numpy(np.asarray(lasting)), 0.1)
