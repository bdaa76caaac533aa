"""Riders and handlers, as clothed capsules."""

import numpy as np

from .colours import pick
from .surfaces import Surface, capsules, unit

_TOPS = "16161A 1C2440 E8E8E4 A82424 3A5C9A 2E4A34 707074 C8A850 C87890 16161A"
_TROUSERS = "E8E6DE D0C0A0 1C1C20 34486A 34486A 5A4A3A"
_SKIN = "D8A888 C08C68 8A5C40"
LEATHER = "1A1614 2E1E16 4A2C1A 1A1614"
SIDES = np.array([[1, 1, 1], [1, -1, 1]])


def person(
    seat: np.ndarray, lean: float, legs: np.ndarray, hands: np.ndarray, size: float, rng: np.random.Generator
) -> Surface:
    """Facing +X and leaning forward by `lean` radians, with [2, 2, 3] knees and ankles and [2, 3] hands, left first."""
    top, trousers, skin, boots = (pick(codes, rng) for codes in (_TOPS, _TROUSERS, _SKIN, LEATHER))
    hat = pick("16161A 16161A 1C2440 5A4028 C8B890", rng)
    sleeve, shin = skin if rng.random() < 0.3 else top, boots if rng.random() < 0.65 else trousers
    spine, forward = size * np.array([np.sin(lean), 0, np.cos(lean)]), size * np.array([1, 0, 0])
    head = seat + 0.36 * spine + size * np.array([0.015, 0, 0.07])
    rods = [
        (seat + 0.3 * spine, head, 0.032, 0.03, skin),
        (head - (0, 0, 0.02), head + (0, 0, 0.01), 0.05, 0.056, skin),
        (head + (-0.008, 0, 0.03), head + (-0.004, 0, 0.034), 0.066, 0.066, hat),
    ]
    for side, (knee, ankle), hand in zip((1, -1), legs, hands, strict=True):
        out = np.array([0, side * size, 0])
        hip, shoulder = seat + 0.05 * out, seat + 0.29 * spine + 0.105 * out
        slack = np.sqrt(max((0.17 * size) ** 2 - np.sum((hand - shoulder) ** 2) / 4, 0))
        elbow = (shoulder + hand) / 2 + slack * unit(np.array([-0.7, 0.3 * side, -0.6]))
        rods += [
            (seat + 0.07 * spine + 0.03 * out, seat + 0.25 * spine + 0.045 * out, 0.066, 0.072, top),
            (hip, knee, 0.066, 0.04, trousers),
            (knee, ankle, 0.04, 0.027, shin),
            (ankle - (0, 0, 0.015), ankle + 0.1 * forward - (0, 0, 0.02), 0.028, 0.02, boots),
            (shoulder, elbow, 0.036, 0.028, top),
            (elbow, hand, 0.028, 0.021, sleeve),
            (hand, hand + 0.02 * forward, 0.023, 0.023, skin),
        ]
    ends, radii = np.array([rod[:2] for rod in rods]), size * np.array([rod[2:4] for rod in rods])
    return capsules(ends, radii, np.array([rod[4] for rod in rods]), 0.2)


def handler(stride: float, rng: np.random.Generator) -> tuple[Surface, np.ndarray]:
    """Someone at the origin with the left foot so far ahead, and where their raised hand is."""
    size = rng.uniform(0.92, 1.12)
    legs = np.array(
        [[(0.03 + 0.5 * side * stride, 0.055 * side, 0.31), (side * stride, 0.06 * side, 0.045)] for side in (1, -1)]
    )
    hands = np.array([(rng.normal(0, 0.06), 0.14, 0.53), (rng.uniform(0.1, 0.25), -0.14, rng.uniform(0.6, 0.85))])
    return person(
        size * np.array([0, 0, 0.57]), rng.normal(0.04, 0.05), size * legs, size * hands, size, rng
    ), size * hands[1]
