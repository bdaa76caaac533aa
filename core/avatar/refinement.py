"""A few steps through the rasteriser, which bring the splats' outline and colours closer to the keyframes."""

from dataclasses import replace

import cv2
import numpy as np
import torch
from torch import Tensor

from ..body.skeleton import Part
from ..result import Avatar, Horse
from ..splatting import Gaussians, on_faces, render
from .colour import to_linear
from .fusion import Coat
from .keyframes import SIDE
from .sites import interpolation_at
from .surface import Surface
from .views import View

LEAST_STEPS, MOST_STEPS = 4, 16
LARGEST_PX = 512
BLUR_PX2 = 0.03
LIFT_RADIUS, LIFT_STEP = 0.015, 0.0015
"""In withers heights: how smooth the splats' distance from the skin is, and how far it moves in a step."""
THINNING_STEP, LEAST_OPACITY = 0.15, 0.05
COLOUR_STEP, MOST_COLOUR_CHANGE = 0.8, 0.15
"""The share of an error that one pass over the views removes, and the limit on a colour's square root."""


def refined(avatar: Avatar, coat: Coat, horse: Horse, surface: Surface, device: str = "cpu") -> Avatar:
    """Skin moves along its normal, hair thins where the footage shows none, and colours regain what overlap blurs."""
    order = np.argsort(-coat.shares.sum(axis=0))[:MOST_STEPS]
    to_splats, corners = interpolation_at(horse, avatar.splat_faces, avatar.splat_barycentrics), horse.faces[avatar.splat_faces]
    hair = horse.part >= Part.MANE
    offsets, colours = avatar.splat_offsets.copy(), avatar.splat_colours.copy()
    roots = np.sqrt(colours[:, :3])
    bound = [torch.tensor(array, device=device) for array in (avatar.splat_barycentrics, avatar.splat_quats, avatar.splat_scales)]
    for index in np.resize(order, max(len(order), LEAST_STEPS)):
        view, (diffuse, gloss) = coat.views[index], np.hsplit(to_splats @ coat.shading[:, index], 2)
        side = min(len(view.keyframe.picture), LARGEST_PX)
        shown = np.column_stack([colours[:, :3] * diffuse + gloss, np.ones(len(colours), np.float32)])
        free = [torch.tensor(array, device=device, requires_grad=True) for array in (offsets, shown, colours[:, 3])]
        posed = on_faces(torch.tensor(view.keyframe.vertices[corners], device=device), bound[0], free[0], bound[1])
        camera = torch.tensor(view.keyframe.T_world_camera), view.keyframe.focal * side, (side, side)
        picture, alpha = render(Gaussians(*posed, bound[2], free[1], free[2]), *camera, BLUR_PX2)
        filmed, trust, mask, known = (torch.tensor(array, device=device) for array in _targets(view, side))

        pull, thin = (g.cpu().numpy() for g in torch.autograd.grad(alpha, (free[0], free[2]), known * (mask - alpha), retain_graph=True))
        weights = trust * (alpha[..., None] > 0.9)
        misses = torch.cat([weights * (filmed - picture[..., :3] / (alpha[..., None] + 1e-6)), weights], dim=2)
        gathered = torch.autograd.grad(picture, free[1], misses)[0].cpu().numpy()

        pixels = (view.keyframe.focal * side / np.linalg.norm(view.keyframe.eye - view.keyframe.vertices.mean(0)) * horse.withers_height) ** 2
        forces = to_splats.T @ np.column_stack([pull[:, 2] * horse.withers_height, thin]) / (pixels * surface.areas[:, None])
        forces = surface.smooth(forces, LIFT_RADIUS)
        if DEBUG: print(np.percentile(np.abs(forces[:, 0]), [50, 90, 99]), np.percentile(np.abs(forces[hair, 1]), [50, 90, 99]))
        offsets[:, 2] += to_splats @ (LIFT_STEP * horse.withers_height * np.tanh(forces[:, 0] / F0) * ~hair)
        colours[:, 3] = (colours[:, 3] * np.exp(to_splats @ (THINNING_STEP * np.tanh(forces[:, 1] / F1) * hair))).clip(LEAST_OPACITY, 1)
        share = to_splats @ coat.shares[:, index, None]
        change = COLOUR_STEP * share * gathered[:, :3] / (gathered[:, 3:] + 0.1) / diffuse
        colours[:, :3] = np.sqrt((colours[:, :3] + change).clip(0)).clip(roots - MOST_COLOUR_CHANGE, roots + MOST_COLOUR_CHANGE) ** 2
    return replace(avatar, splat_offsets=offsets, splat_colours=colours)
DEBUG=0;F0=1.;F1=.003

def _targets(view: View, side: int) -> tuple[np.ndarray, ...]:
    """The linear picture and its trust, where the mesh is drawn; the mask and where it is known, as they were filmed."""
    keyframe = view.keyframe
    filmed = to_linear(cv2.resize(keyframe.picture, (side, side), interpolation=cv2.INTER_AREA))
    trust, mask, known = (cv2.resize(pixels.astype(np.float32), (side, side)) for pixels in (view.trust, keyframe.mask, keyframe.known))
    if view.flow is not None:
        sources = np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0) + cv2.resize(view.flow, (side, side)) * side / SIDE
        filmed, trust = (cv2.remap(pixels, sources, None, cv2.INTER_LINEAR) for pixels in (filmed, trust))
    return filmed, trust[..., None], mask, known
