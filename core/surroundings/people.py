"""Riders and handlers, found by perception's head for people in a window that has room for them."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import torch

from ..perception.crops import cut, onto_picture
from ..perception.network import Network
from .keyframes import Keyframe
from .pictures import patches_of, touching

PROBES = 8
WINDOW = 3.0
"""In withers heights, as are the rest."""
SEAT_HEIGHTS, SEAT_REACH = (-0.08, 0.2), 0.09
SMALLEST_PERSON = 0.03
"""An area."""


def with_people(keyframes: list[Keyframe], network: Network) -> Iterator[Keyframe]:
    """A few keyframes tell whether anybody is there, and rides. If nobody is, the rest are not looked at."""
    probes = {each.row: _looked_at(each, network) for each in keyframes[:: -(-len(keyframes) // PROBES)]}
    in_view = [each for each in probes.values() if each.horse.any()]
    ridden = 2 * sum(_is_person(each.rider, each) for each in in_view) > len(in_view)
    attended = ridden or any(_is_person(each.people, each) for each in in_view)
    for keyframe in keyframes:
        if attended:
            keyframe = probes.get(keyframe.row) or _looked_at(keyframe, network)
        if attended and not ridden:  # somebody who passes behind the horse's back
            keyframe = replace(keyframe, rider=np.zeros_like(keyframe.rider), people=keyframe.rider | keyframe.people)
        yield keyframe


def around_seat(keyframe: Keyframe, heights: tuple[float, float], reach: float) -> np.ndarray:
    """[height, width] True this near the upright line through the seat, between these heights over it."""
    ends = keyframe.seat + keyframe.withers_height * np.outer(heights, (0, 0, 1))
    mask = np.zeros(keyframe.horse.shape, np.uint8)
    if keyframe.camera.sees(ends, keyframe.distance).all():
        low, high = keyframe.camera.project(ends)[:, :2].astype(int).tolist()
        cv2.line(mask, low, high, (1,), 1 + round(2 * reach * keyframe.horse_px))
    return mask > 0


@torch.inference_mode()
def _looked_at(keyframe: Keyframe, network: Network) -> Keyframe:
    if not keyframe.horse.any():
        return replace(keyframe, people=keyframe.rider)
    side = WINDOW * keyframe.horse_px
    window = np.append(keyframe.camera.project(keyframe.seat[None])[0, :2] - side * np.array([0.5, 0.45]), side)
    pixels = torch.from_numpy(cut(keyframe.picture, window)[None]).to(network.device)
    chances = network.people_head(network.backbone(pixels), pixels)[0].sigmoid().cpu().numpy()
    people = onto_picture(chances, window, keyframe.camera.size) > 0.4
    rider = touching(people, around_seat(keyframe, SEAT_HEIGHTS, SEAT_REACH))
    labels = patches_of(people & ~rider)[1]
    large = np.bincount(labels.ravel()) > SMALLEST_PERSON * keyframe.horse_px**2
    return replace(keyframe, rider=rider, people=large[labels] & (labels > 0))


def _is_person(mask: np.ndarray | None, keyframe: Keyframe) -> bool:
    return mask is not None and bool(mask.sum() > SMALLEST_PERSON * keyframe.horse_px**2)
