"""Coat colours and markings, as functions of the template's coordinates."""

from dataclasses import dataclass

import numpy as np

from ...core.body.skeleton import Part
from .colours import colour, mix, pick, vary
from .noise import fractal, ramp
from .regions import regions
from .surfaces import paint

COLOURS = {
    # Share, then choices for the body, the lower legs and the long hair. An empty choice follows the body.
    "bay": (23, "7A4424 6A381E 84492A 5C321E", "161312", "161312"),
    "dark_bay": (17, "38241A 2C1E18 452A1C", "141110", "141110"),
    "black": (13, "1C1A1A 161516 221D1B", "", ""),
    "chestnut": (14, "9A4E26 8A4422 A35E30 55301F", "", ""),
    "flaxen": (4, "9A4E26 A8622E 6A3C24", "", "D9C298"),
    "grey": (12, "77787A A5A5A4 CFCDC8 E6E4DF E6E4DF", "58585A 9A9894 D0CCC2", "E0DAC8 4A4846 A8A49C"),
    "palomino": (3, "D0A360 C08E50", "", "EDE3CC"),
    "buckskin": (3, "BF9A60", "181412", "181412"),
    "dun": (4, "B4946A 7D756C", "33271F", "33271F"),
    "roan": (3, "7A4424 1C1A1A 9A4E26", "2A1C16", "1C1614"),
    "cremello": (1, "EBDFC6", "", ""),
    "donkey": (2, "857A70 5A4C42", "", "3A322C"),
    "zebra": (1, "1B1816", "", ""),
}
FACES = {"none": 0.5, "star": 0.16, "stripe": 0.1, "blaze": 0.17, "bald": 0.03, "snip": 0.04}
PATTERNS = {"solid": 0.87, "tobiano": 0.065, "overo": 0.03, "blanket": 0.02, "leopard": 0.015}
SOCKS = (0.075, 0.15, 0.33)
EDGE = 0.006
"""The width over which a marking frays."""


@dataclass(frozen=True)
class Coat:
    colour: str
    face: str = "none"
    socks: tuple[float, ...] = (0, 0, 0, 0)
    """How high the white reaches on each leg, in the order of `plan.LEGS`."""
    pattern: str = "solid"
    gloss: float = 1.0
    mottling: float = 0.15


def random_coat(rng: np.random.Generator, name: str | None = None) -> Coat:
    shares = np.array([entry[0] for entry in COLOURS.values()])
    name = name or str(rng.choice(list(COLOURS), p=shares / shares.sum()))
    gloss, mottling = rng.uniform(0.15, 1.5), rng.uniform(0.08, 0.4)
    if name in ("donkey", "zebra"):
        return Coat(name, gloss=0.2, mottling=mottling)
    face, pattern = (str(rng.choice(list(table), p=list(table.values()))) for table in (FACES, PATTERNS))
    socks = rng.choice(SOCKS, 4, p=(0.3, 0.45, 0.25)) * rng.uniform(0.85, 1.2, 4)
    socks *= rng.random(4) < (np.array([0.34, 0.34, 0.22, 0.22]) if pattern != "tobiano" else 1)
    return Coat(name, face, tuple(socks), pattern, gloss, mottling)


def coat_paint(coat: Coat, rng: np.random.Generator) -> np.ndarray:
    where = regions()
    points = where.points + rng.uniform(0, 8, 3).astype(np.float32)
    mottle = fractal(points * np.array([7, 7, 5], np.float32), 3, 0.7)
    albedo, hair_albedo = _pigment(coat, points, mottle, rng)
    albedo *= np.exp(coat.mottling * mottle)[:, None]
    white = np.maximum(_markings(coat, mottle, rng), _pattern(coat, points, rng))

    hoof, eye = where.part == Part.HOOF, where.part == Part.EYE
    pale = np.array(coat.socks)[where.leg[hoof]] > 0
    albedo[hoof] = mix(pick("45403A 5A5248", rng), pick("B09C7C", rng), pale) * np.exp(0.5 * mottle[hoof, None])
    albedo[eye] = colour("0E0A08")
    strands = where.points[where.hair] * np.array([130, 130, 9], np.float32)
    albedo[where.hair] = hair_albedo * np.exp(0.6 * fractal(0.3 * strands, 2))[:, None]
    white[hoof | eye | (where.hair & (coat.pattern != "tobiano") & (coat.colour != "zebra"))] = -1

    grain_points = points * np.array([45, 70, 70], np.float32) * rng.uniform(0.6, 1.3)
    grain_points[where.hair] = strands
    grain = np.where(where.hair, 0.4, 0.04 + 0.3 * coat.mottling)
    gloss = coat.gloss * np.exp(0.7 * mottle) * np.where(where.hair | hoof, 0.45, 1) + 3 * eye
    ripple = (0.04 + 0.4 * coat.mottling) * fractal(points * np.array([17, 10, 8], np.float32), 2, 0.7)
    return paint(albedo.clip(0, 0.85), grain_points, grain, gloss, white / EDGE, ripple)


def _pigment(
    coat: Coat, points: np.ndarray, mottle: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The albedo of every vertex before any white marking, and that of the long hair."""
    where = regions()
    x, y, z = where.points.T
    _, body_codes, leg_codes, hair_codes = COLOURS[coat.colour]
    body = pick(body_codes, rng)
    body += rng.uniform(0, 0.3) * (body[1] - body)
    legs, hair = (pick(codes, rng) if codes else vary(0.8 * body, rng, 0.3) for codes in (leg_codes, hair_codes))
    albedo = body * np.exp(rng.normal(0.1, 0.25) * ramp(z, 0.95, 0.55) - 0.05 + 0.25 * fractal(2.2 * points))[:, None]
    sooty = 0.6 * where.head + 0.4 * ramp(x, -0.1, 0.4) + 0.7 * ramp(z, 0.68, 0.45) + fractal(4 * points)
    albedo *= np.exp(-2 * rng.random() * coat.mottling * sooty)[:, None]
    if coat.colour == "roan":
        frosted = rng.uniform(0.2, 0.5) * (1 - where.head) * ramp(z, 0.35, 0.65) * (1 + 0.4 * mottle)
        albedo = mix(albedo, colour("D8D6D4"), frosted)
    if coat.colour == "grey":
        net = ramp(np.abs(fractal(26 * points)), 0.3, 0) * (1 - where.head) * ramp(mottle, -0.8, 0.4)
        albedo *= 1 - rng.uniform(0, 0.55) * net[:, None]
    if coat.colour in ("dun", "donkey"):
        stripe = ramp(np.abs(y), 0.022, 0.008) * (z > 0.85) * (x < 0.05)
        cross = ramp(np.abs(x + 0.02), 0.025, 0.008) * ramp(z, 0.72, 0.85) * (coat.colour == "donkey")
        bars = 0.3 * ramp(np.sin(160 * z + 3 * mottle), 0.2, 0.9) * ramp(z, 0.55, 0.45) * (coat.colour == "dun")
        albedo = mix(albedo, hair, np.maximum.reduce([stripe, cross, bars]))
    muzzle = where.head * ramp(where.along_head + 0.06 * mottle, 0.74, 0.95)
    if coat.colour == "donkey":
        belly = ramp(z, 0.66, 0.54) * ramp(np.abs(x + 0.3), 0.3, 0.2)
        return mix(albedo, colour("DDD6CA"), np.maximum(muzzle, belly)), hair
    top = rng.uniform(0.25, 0.42)
    albedo = mix(
        albedo, legs, np.maximum(ramp(z + 0.05 * mottle, top + 0.13, top - 0.06), 0.7 * where.ear * ramp(z, 1.22, 1.28))
    )
    albedo = mix(albedo, np.minimum(colour("38322F"), 0.7 * body), rng.uniform(0.6, 1) * muzzle)
    dusty = rng.uniform(0, 0.2) ** 1.5 * ramp(z + 0.1 * mottle, 0.3, 0.02)
    return mix(albedo, colour("A09078"), dusty).astype(np.float32), hair


def _markings(coat: Coat, mottle: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The distance into the white of the face and the legs."""
    where = regions()
    _, y, z = where.points.T
    along = where.along_head
    socks = np.array(coat.socks)[where.leg]
    white = np.where(socks > 0, socks - z + 0.025 * mottle, -1)
    half_widths = {
        # At 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 0.9 and 1.05 of the way from poll to nose.
        "none": (-1,) * 8,
        "star": (-0.02, 0.005, 0.019, -0.003, -0.03, -0.03, -0.03, -0.03),
        "stripe": (-0.02, 0.004, 0.017, 0.009, 0.008, 0.008, 0.01, -0.005),
        "blaze": (-0.015, 0.014, 0.029, 0.024, 0.018, 0.018, 0.022, 0.012),
        "bald": (0, 0.035, 0.05, 0.05, 0.045, 0.05, 0.05, 0.05),
        "snip": (-0.03, -0.03, -0.03, -0.03, -0.03, -0.005, 0.013, 0.005),
    }[coat.face]
    width = np.interp(along, (0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 0.9, 1.05), half_widths) * rng.uniform(0.85, 1.2)
    face = np.minimum(width - np.abs(y) + 0.005 * mottle, where.before_head + 0.025)
    return np.where(where.head > 0.5, face, white)


def _pattern(coat: Coat, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The distance into the white of a pinto, an appaloosa or a zebra."""
    where = regions()
    x, y, z = where.points.T
    if coat.colour == "zebra":
        rump = np.arctan2(z - 0.5, -x - 0.3) / 0.3
        trunk = np.where(x < -0.3, 0.3 / 0.09 + np.pi / 0.6 - rump, -x / 0.09 - np.maximum(x, 0) * (z - 0.5) / 0.06)
        count = 1 + 0.3 * np.sin(9 * (points - where.points)[0, 0])  # each zebra has its own, by its place in the noise
        stripes = count * np.where(z < 0.55, z / 0.04, trunk) + 0.3 * fractal(6 * points)
        return 0.02 * np.sin(2 * np.pi * stripes) - where.head * ramp(where.along_head, 0.75, 1) * 0.1
    if coat.pattern == "tobiano":
        return 0.15 * (fractal(points * (3.4, 1.2, 2), 3, 0.4) + rng.normal(0, 0.2) + ramp(z, 0.55, 0.3) - where.head)
    if coat.pattern == "overo":
        sides = 0.8 * ramp(np.abs(y), 0.02, 0.1) * ramp(z, 0.35, 0.6)
        return 0.08 * (fractal(4 * points, 4, 0.6) + sides - rng.uniform(0.6, 0.9))
    if coat.pattern in ("blanket", "leopard"):
        spots = 0.03 * (0.42 - fractal(rng.uniform(20, 32) * points))
        blanket = 0.36 - np.hypot(x + 0.62, 1.3 * (z - 0.95)) + 0.08 * fractal(12 * points, 2)
        return np.minimum(spots, 0.3 * blanket) if coat.pattern == "blanket" else spots
    return np.full(len(points), -1.0)
