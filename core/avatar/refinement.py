"""A few steps through the rasteriser, which bring the splats' outline and colours closer to the keyframes."""

from dataclasses import replace

import cv2
import numpy as np
import torch

from ..body.skeleton import Part
from ..result import Avatar, Horse
from ..splatting import Gaussians, on_faces, render
from .colour import to_linear
from .fusion import Coat
from .keyframes import SIDE
from .sites import interpolation_at
from .surface import Surface
from .views import View

LEAST_STEPS, MOST_STEPS = 3, 12
LARGEST_PX = 448
BLUR_PX2 = 0.03
"""More would swell the outline beyond what Blender draws."""
RADIUS, LIFT_STEP = 0.02, 0.0012
"""In withers heights: how smooth the changes of form are, and how far the splats leave the skin in one step."""
THINNING_STEP, FULL_THINNING_FORCE = 0.15, 0.003
"""The logarithm of the hair's opacity changes by up to this step, under a force like this."""
COLOUR_STEP, MOST_COLOUR_CHANGE = 1.2, 0.25
"""The steps of one pass over the views together, in errors, and the limit on a colour's square root."""


def refined(avatar: Avatar, coat: Coat, horse: Horse, surface: Surface, device: str = "cpu") -> Avatar:
    """Skin moves along its normal, hair thins where the footage shows none, and colours regain what overlap blurs."""
    order = np.argsort(-coat.shares.sum(axis=0))[:MOST_STEPS]
    votes = coat.weights[:, order] / (coat.weights[:, order].sum(axis=1, keepdims=True) + 1e-12)
    votes *= (coat.seen * (horse.part != Part.EYE))[:, None]
    to_splats, height = interpolation_at(horse, avatar.splat_faces, avatar.splat_barycentrics), horse.withers_height
    # A fit's error is wider than a pastern, so the outline says little about one.
    movable = surface.smooth((horse.part == Part.SKIN) * ~surface.lower_legs, RADIUS)
    offsets, (colours, opacities) = avatar.splat_offsets.copy(), np.hsplit(avatar.splat_colours.copy(), [3])
    darkest, brightest = ((np.sqrt(colours) + sign * MOST_COLOUR_CHANGE).clip(0) ** 2 for sign in (-1, 1))
    for turn in np.resize(np.arange(len(order)), max(len(order), LEAST_STEPS)):
        view, (diffuse, gloss) = coat.views[order[turn]], np.hsplit(to_splats @ coat.shading[:, order[turn]], 2)
        shown = replace(avatar, splat_offsets=offsets, splat_colours=np.hstack([colours * diffuse + gloss, opacities]))
        forces, misses = _compare(shown, horse, view, device)
        lift, thicken = surface.smooth(to_splats.T @ forces / surface.areas[:, None], RADIUS).T
        offsets[:, 2] += to_splats @ (LIFT_STEP * height * np.tanh(lift) * movable)
        growth = THINNING_STEP * np.tanh(thicken / FULL_THINNING_FORCE) * (horse.part >= Part.MANE)
        opacities = (opacities * np.exp(to_splats @ growth[:, None])).clip(max=1)
        colours = (colours + COLOUR_STEP * (to_splats @ votes[:, turn, None]) * misses / diffuse).clip(
            darkest, brightest
        )
    return replace(avatar, splat_offsets=offsets, splat_colours=np.hstack([colours, opacities]).astype(np.float32))


def _compare(shown: Avatar, horse: Horse, view: View, device: str) -> tuple[np.ndarray, np.ndarray]:
    """For each splat: the mask's pull on its lift and its opacity, in withers heights, and the colour that it lacks."""
    keyframe, side = view.keyframe, min(len(view.keyframe.picture), LARGEST_PX)
    corners = keyframe.vertices[horse.faces[shown.splat_faces]]
    arrays = corners, shown.splat_barycentrics, shown.splat_quats, shown.splat_scales, *_targets(view, side)
    corners, barycentrics, quats, scales, filmed, trust, mask, known = (torch.tensor(a, device=device) for a in arrays)
    # The gradient of a fourth channel gathers each splat's weight in the picture.
    offsets, colours, opacities = (
        torch.tensor(array, device=device, dtype=torch.float32, requires_grad=True)
        for array in (shown.splat_offsets, shown.splat_colours, shown.splat_colours[:, 3])
    )
    gaussians = Gaussians(*on_faces(corners, barycentrics, offsets, quats), scales, colours, opacities)
    camera = torch.tensor(keyframe.T_world_camera), keyframe.focal * side, (side, side)
    picture, alpha = render(gaussians, *camera, BLUR_PX2)

    lift, thicken = torch.autograd.grad(alpha, (offsets, opacities), known * (mask - alpha), retain_graph=True)
    weights = (trust * (alpha > 0.9))[..., None]
    misses = torch.cat([weights * (filmed - picture[..., :3] / (alpha[..., None] + 1e-6)), weights], dim=2)
    (gathered,) = torch.autograd.grad(picture, colours, misses)
    distance = float(np.linalg.norm(keyframe.eye - keyframe.vertices.mean(axis=0))) / horse.withers_height
    forces = (
        torch.stack([lift[:, 2] * horse.withers_height, thicken], dim=1) * (distance / (keyframe.focal * side)) ** 2
    )
    return forces.cpu().numpy(), (gathered[:, :3] / (gathered[:, 3:] + 0.1)).cpu().numpy()


def _targets(view: View, side: int) -> tuple[np.ndarray, ...]:
    """The linear picture and its trust, moved to where the mesh is drawn; the mask and where it is known, as filmed."""
    keyframe, size = view.keyframe, (side, side)
    filmed = to_linear(cv2.resize(keyframe.picture, size, interpolation=cv2.INTER_AREA))
    trust, mask, known = (
        cv2.resize(each.astype(np.float32), size) for each in (view.trust, keyframe.mask, keyframe.known)
    )
    if view.flow is not None:
        columns, rows = (
            np.indices(size, np.float32)[::-1] + cv2.resize(view.flow, size).transpose(2, 0, 1) * side / SIDE
        )
        filmed, trust = (cv2.remap(pixels, columns, rows, cv2.INTER_LINEAR) for pixels in (filmed, trust))
    return filmed, trust, mask, known
