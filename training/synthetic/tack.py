"""What a horse wears and carries. Straps and boots count as the horse; saddle, reins and rider do not."""

import numpy as np

from ...core.body.skeleton import JOINT_NAMES, Part
from .colours import pick
from .horses import PosedHorse
from .people import LEATHER, SIDES, person
from .regions import regions
from .surfaces import Owner, Surface, capsules, cord, cover, moved

_CLOTHS = "E8E8E4 E8E8E4 16161A 1C2440 A82424 3A5C9A 2E4A34 8A6A48"
_SEAT_X = -0.19


def _on_skin(inside: np.ndarray) -> np.ndarray:
    return np.where(regions().part == Part.SKIN, inside, -1)


def _nearest(point: tuple[float, float, float]) -> int:
    """The vertex of the skin nearest to this point of the template."""
    offsets = regions().points - np.array(point, np.float32)
    return int(np.argmax(_on_skin(1 - np.einsum("va,va->v", offsets, offsets))))


def mouth_corners(horse: PosedHorse) -> np.ndarray:
    """[2, 3] Left and right."""
    where = regions()
    near = (where.head > 0.9) & (np.abs(where.along_head - 0.8) < 0.05) & (np.abs(where.before_head + 0.04) < 0.02)
    return np.array([horse.surface.vertices[near & (side * where.points[:, 1] > 0)].mean(0) for side in (1, -1)])


def headgear(horse: PosedHorse, rng: np.random.Generator) -> Surface:
    """A bridle or a halter."""
    where = regions()
    along, before = 0.39 * where.along_head, where.before_head
    nose = rng.uniform(0.24, 0.29)
    cheek = np.maximum(np.abs(before + 0.07 - 0.13 * along), along - nose - 0.02)
    throat = np.abs(along - 0.02 + 0.35 * np.minimum(before, 0))
    straps = np.minimum(np.minimum(np.abs(along - nose), np.maximum(cheek, 0.04 - along)), throat + 0.002)
    inside = np.where((where.head > 0.02) & (where.ear < 0.3), rng.uniform(0.006, 0.01) - straps, -0.01)
    albedo = pick(LEATHER if rng.random() < 0.65 else "B02828 2848A0 2E7A44 C8B890", rng)
    return cover(horse.surface, _on_skin(inside), 0.004, albedo, horse.surface.owner)


def leg_boots(horse: PosedHorse, rng: np.random.Generator) -> Surface:
    where = regions()
    inside = rng.uniform(0.055, 0.08) - np.abs(where.points[:, 2] - 0.18)
    worn = np.where(where.leg >= rng.choice((0, 2)), inside, -1)
    return cover(horse.surface, _on_skin(worn), 0.007, pick(_CLOTHS, rng), horse.surface.owner)


def saddle(horse: PosedHorse, rng: np.random.Generator) -> list[Surface]:
    """With its cloth and girth."""
    x, _, z = regions().points.T

    def panel(centre: float, half_length: float, bottom: float) -> np.ndarray:
        down = np.maximum(0.95 - z, 0) / (0.95 - bottom)
        return _on_skin(1 - (np.square(np.square((x - centre) / half_length)) + np.square(np.square(down))) ** 0.25)

    leather = pick(LEATHER, rng)
    girth = _on_skin(np.where(z > 0.45, 0.022 - np.abs(x + 0.125), -1))
    back = horse.individual.rest_vertices[_nearest((_SEAT_X, 0, 0.96))].numpy()
    seat = back + np.array([[(-0.12, 0, 0.03), (-0.02, 0, -0.005)], [(-0.02, 0, -0.005), (0.11, 0, 0.03)]])
    return [
        cover(horse.surface, girth, 0.004, leather, horse.surface.owner),
        cover(
            horse.surface,
            panel(-0.2, rng.uniform(0.16, 0.21), rng.uniform(0.66, 0.78)),
            0.009,
            pick(_CLOTHS, rng),
            Owner.THING,
        ),
        cover(horse.surface, panel(-0.15, 0.105, rng.uniform(0.68, 0.75)), 0.018, leather, Owner.THING),
        moved(capsules(seat, np.array([(0.05, 0.055), (0.055, 0.035)]), leather), _saddle_frame(horse)),
    ]


def _saddle_frame(horse: PosedHorse) -> np.ndarray:
    return horse.Ts_world_rest[JOINT_NAMES.index("Spine1")]


def rider(horse: PosedHorse, forward_seat: bool, rng: np.random.Generator) -> list[Surface]:
    """In the saddle with the legs down the flanks, holding the reins."""
    rest, frame = horse.individual.rest_vertices.numpy(), _saddle_frame(horse)
    size, shortened = rng.uniform(0.88, 1.12), 0.07 if forward_seat else rng.uniform(-0.02, 0.04)
    back = rest[_nearest((_SEAT_X, 0, 0.96))]
    knee = rest[_nearest((-0.06, 0.16, 0.8 + shortened))] + (0, 0.04, 0)
    ankle = rest[_nearest((-0.2, 0.2, 0.72))] * (0, 1, 0) + (
        knee[0] - rng.uniform(0.04, 0.15),
        0.035,
        knee[2] - 0.235 * size,
    )
    seat = back + (0, 0, 0.085 + (rng.uniform(0, 0.08) if forward_seat else 0))
    lean = rng.uniform(0.5, 1.15) if forward_seat else rng.normal(0.06, 0.1)
    lean += 0.6 * np.arcsin(frame[2, 0])
    hands = (back + (0.2 + 0.16 * max(lean, 0), 0.05, rng.uniform(0.14, 0.22))) * SIDES
    figure = moved(person(seat, lean, np.array([knee, ankle]) * SIDES[:, None], hands, size, rng), frame)
    leather, slack = pick(LEATHER, rng), rng.uniform(0, 0.1)
    held = hands @ frame[:, :3].T + frame[:, 3]
    return [figure, *(rope(hand, bit, slack, leather) for hand, bit in zip(held, mouth_corners(horse), strict=True))]


def rope(start: np.ndarray, end: np.ndarray, sag: float, albedo: np.ndarray) -> Surface:
    share = np.linspace(0, 1, 6)[:, None]
    return cord(start + share * (end - start) - 4 * share * (1 - share) * (0, 0, sag), 0.0045, albedo)
