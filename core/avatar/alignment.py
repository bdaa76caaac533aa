"""Optical flow from the mesh as drawn to the horse as filmed, which takes out what the fit missed."""

import cv2
import numpy as np

from ..result import Horse
from .keyframes import SIDE
from .surface import Surface
from .views import MISFIT_PX, View, all_sampled

FURTHEST_PX = 2.5 * MISFIT_PX
BODY_GREY, PATTERN_GREYS = 150, 220
"""A horse of even colour, on black, and the change for each unit of its colour's square root."""
PATTERN_CONTRAST, PATTERN_SHARE = 0.2, 0.05


def aligned_to_outline(view: View) -> View:
    return view.shifted(_flow(view, BODY_GREY * (view.drawn[0] >= 0), BODY_GREY * view.keyframe.mask))


def is_patterned(views: list[View], surface: Surface) -> bool:
    """A plain coat has only its highlights to be aligned by, and those should move."""
    colours, support = all_sampled(views)
    weights, roots = support * surface.areas + 1e-12, np.sqrt(colours.mean(axis=2))
    unlike = np.abs(roots - np.average(roots, 1, weights, keepdims=True)) > PATTERN_CONTRAST
    shares = np.average(unlike, 1, weights)
    return bool(np.median(shares) > PATTERN_SHARE)


def aligned_to_coat(view: View, horse: Horse, colours: np.ndarray) -> View:
    """`view` is unshifted, and `colours` are what its [vertices, 3] should show."""
    outline, mask = view.drawn[0] >= 0, view.keyframe.mask
    expected, found = (np.sqrt(picture.mean(axis=2)) for picture in (view.painted(horse, colours), view.small))
    shared = outline * mask + 1e-6
    expected, found = (
        (BODY_GREY + PATTERN_GREYS * (grey - np.average(grey, weights=shared))).clip(50, 255)
        for grey in (expected, found)
    )
    return view.shifted(_flow(view, expected * outline, found * mask))


def _flow(view: View, expected: np.ndarray, found: np.ndarray) -> np.ndarray:
    pictures = (picture.astype(np.uint8) for picture in (expected, np.where(view.keyframe.known, found, expected)))
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    solver.setFinestScale(1)
    flow = solver.calc(*pictures, np.zeros((SIDE, SIDE, 2), np.float32))  # pyright: ignore[reportCallIssue]
    # A longer step is not a misfit, but a part that the mask or the mesh lacks.
    reach = (flow[..., :1] ** 2 + flow[..., 1:] ** 2) / FURTHEST_PX**2
    return cv2.GaussianBlur(flow / (1 + reach**2), (0, 0), 2)
