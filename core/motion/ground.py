"""The fit's floor terms: nothing sinks in, a planted hoof stays where it is, and a swinging one clears the floor."""

from dataclasses import replace
from math import ceil

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from .banded import NormalEquations
from .estimate import PELVIS, PER_FRAME, POSE, Estimate
from .robust import cauchy, geman_mcclure
from .surface import Posed, Surface
from .timeline import Timeline

SINK_SPREAD, LYING_SPREAD, CONTACT_SPREAD, FLAT_SPREAD = 0.004, 0.02, 0.012, 0.02
SLIDE_SPREAD = 0.12
"""Withers heights per second."""
CLEARANCE, CLEARING_S = 0.021, 0.025
"""How high a swinging hoof is at least, and how soon after it leaves the floor."""
LYING_PELVIS = 0.55
BRAKING, BRAKING_HEIGHT = 20.0, 0.04
OVERSHOOT = 0.01
LONGEST_LEAP_S = 1.5


def clearances(contacts: Tensor, pelvis_heights: Tensor, timeline: Timeline) -> Tensor:
    """[frames, 4] The least height of each hoof, for contacts that are decided. A lying horse lifts none."""
    reach = np.arange(-ceil(CLEARING_S * timeline.fps), ceil(CLEARING_S * timeline.fps) + 1)
    dips = np.abs(reach)[:, None] / (CLEARING_S * timeline.fps)
    lifted = ndimage.grey_erosion(1 - contacts.numpy(), structure=-dips, mode="nearest")
    return CLEARANCE * torch.from_numpy(np.asarray(lifted)) * (pelvis_heights[:, None] > LYING_PELVIS)


def add_floor(
    equations: NormalEquations, frames: slice, posed: Posed, least: Tensor, reach: float, grip: float
) -> None:
    """`least` are the hooves' least heights. Misses beyond `reach` pull less; `grip` divides the hooves' spreads."""
    surface, contacts = posed.surface, posed.estimate.contacts[..., None]
    indices = torch.cat([surface.soles.flatten(), surface.extremes])
    points = posed.points(indices)
    soles, skin = points[..., 2].split([surface.soles.numel(), len(surface.extremes)], dim=1)
    soles = soles.unflatten(1, (4, -1)) - least[..., None]

    standing = contacts * (soles == soles.amin(2, keepdim=True))
    on_soles = (standing / CONTACT_SPREAD**2 + (soles < 0) / SINK_SPREAD**2) * cauchy(soles, grip * reach) * grip**2
    on_soles += contacts * cauchy(soles, FLAT_SPREAD) / FLAT_SPREAD**2 / soles.shape[2]
    on_soles[..., :1] += contacts * (grip / 4 / CONTACT_SPREAD) ** 2 * cauchy(soles[..., :1], grip * reach)
    on_skin = (skin < 0) * cauchy(skin, 3 * reach) / SINK_SPREAD**2
    on_skin += (skin == skin[:, :-1].amin(1, keepdim=True)) * geman_mcclure(skin, 0.05) / LYING_SPREAD**2
    jacobian = posed.jacobian(indices, points, torch.tensor([0.0, 0, 1]).expand_as(points))
    heights, weights = torch.cat([soles.flatten(1), skin], dim=1), torch.cat([on_soles.flatten(1), on_skin], dim=1)
    # What is just above the floor feels nothing of it, so a step could take it far through.
    closeness = (1 / (heights.clamp(min=0) + 1e-3) - 1 / BRAKING_HEIGHT).clamp(min=0) * (heights > 0)
    braked = (weights + BRAKING * (grip - 1) * closeness).double()
    equations.add(frames, jacobian.double(), heights * weights / (braked + 1e-9), braked)


def stopped_at_floor(surface: Surface, before: Estimate, after: Estimate) -> Estimate:
    """Cut the joints' step short where it takes a sole through the floor. Places go with the lens, so keep theirs."""
    old, new = (Posed(surface, each).points(surface.soles.flatten())[..., 2] for each in (before, after))
    through = new < old.clamp(max=0) - OVERSHOOT
    shares = torch.where(through, old.clamp(min=0) / (old - new), 1).amin(1, keepdim=True)
    values = after.values.clone()
    values[:, POSE] = torch.lerp(before.values[:, POSE], values[:, POSE], shares)
    return replace(after, values=values)


def add_no_slide(equations: NormalEquations, posed: Posed, timeline: Timeline, grip: float) -> None:
    """A hoof rolls over its toe as it leaves the floor, so the toe is what stays."""
    indices, contacts = posed.surface.soles[:, 0], posed.estimate.contacts
    toes = posed.points(indices)
    speeds = toes[..., :2].diff(dim=0).norm(dim=2) / timeline.steps_s
    weights = torch.minimum(contacts[1:], contacts[:-1]) ** 2 * cauchy(speeds, 4 * grip * SLIDE_SPREAD)
    weights *= (grip / (SLIDE_SPREAD * timeline.steps_s)) ** 2
    axes = torch.eye(3)[:2].repeat(4, 1).expand(len(toes), -1, -1)
    jacobian = posed.jacobian(indices.repeat_interleave(2), toes.repeat_interleave(2, dim=1), axes)
    equations.add_changes(jacobian[..., :PER_FRAME], toes[..., :2].flatten(1), weights.repeat_interleave(2, dim=1))


def floor_velocity(posed: Posed, hooves_seen: Tensor, timeline: Timeline) -> tuple[Tensor, Tensor]:
    """[frames - 1, 2] How planted hooves move, which they do if the camera travels unseen, and the horse over them."""
    stands = posed.estimate.contacts**4 * hooves_seen
    weights = (stands[1:] * stands[:-1])[..., None]
    toes, pelvis = posed.points(posed.surface.soles[:, 0])[..., :2], posed.estimate.values[:, PELVIS][:, :2]
    moves = timeline.blur((weights * toes.diff(dim=0)).sum(1) / timeline.steps_s, 0.5)
    floor = moves / timeline.blur(weights.sum(1), 0.5).clamp(min=0.2)
    return floor, timeline.blur(pelvis.diff(dim=0) / timeline.steps_s, 0.5) - floor


def lasting_height(posed: Posed, timeline: Timeline) -> Tensor:
    """[frames, 1] How far the horse is off the floor for longer than any leap lasts."""
    points = posed.points(torch.cat([posed.surface.soles.flatten(), posed.surface.extremes]))
    lowest = points[..., 2].amin(1, keepdim=True).numpy()
    lasting = ndimage.grey_opening(lowest, (timeline.frames_in(LONGEST_LEAP_S), 1), mode="nearest")
    return timeline.blur(torch.from_numpy(np.asarray(lasting)), 0.1)
