"""How each bone of the target turns. Limbs point as the source's do, whatever pose either was modelled in."""

import numpy as np

from ..reach import rotations_of
from .body import Body, Leg
from .bone_map import SEGMENTS
from .geometry import LEFT, aimed, angle_between, moved, nearest_rotations, resampling, swing
from .performance import Performance

Turns = dict[str, np.ndarray]
"""For each bone, [frames, 3, 3] from its rest, in the world."""
NATURAL_NECKS = np.radians(25)
"""Two necks that differ by less both carry the head as it should be carried."""
HEIGHTS = {"upper": 1.0, "lower": 0.75, "cannon": 0.4, "pastern": 0.15, "hoof": 0.05, "sole": 0.0}
"""Where each segment of a leg starts, in lengths of it."""
WIDEST_JAW = np.radians(12)


def turns_of(source: Performance, target: Body, pitch: float) -> Turns:
    """`pitch` tilts the trunk, to suit legs that were modelled more bent at one end than at the other."""
    spine, level = target.chain("hips", "chest"), rotations_of(pitch * LEFT)
    trunk = _along(source, source.body.chain("hips", "chest"), target.skeleton.joints(spine)) @ level
    turns = dict(zip(spine, trunk.swapaxes(0, 1), strict=True)) | _neck(source, target) | _tail(source, target)
    for theirs, ours in zip(source.body.legs, target.legs, strict=True):
        turns |= _leg(source, theirs, ours)
    return turns


def _along(source: Performance, chain: list[str], joints: np.ndarray) -> np.ndarray:
    """[frames, joints, 3, 3] The turns of a chain, as far along it as these joints are along theirs."""
    weights = resampling(source.body.skeleton.joints(chain), joints)
    return nearest_rotations(np.einsum("ts,sfab->ftab", weights, [source.moves[bone] for bone in chain]))


def _pointed(turns: np.ndarray, resting: np.ndarray, playing: np.ndarray, joints: np.ndarray) -> list[np.ndarray]:
    """Turns for the links between `joints`, which point them as the source's, `resting` and then `playing`."""
    alignment, pointed = np.eye(3), []
    links = np.diff(resting, axis=0), np.diff(playing, axis=1).swapaxes(0, 1), np.diff(joints, axis=0)
    for turn, rest, play, link in zip(turns.swapaxes(0, 1), *links, strict=False):
        alignment = aimed(alignment, link, rest)
        pointed.append(aimed(turn @ alignment, link, play))
    return pointed


def _leg(source: Performance, theirs: Leg, ours: Leg) -> Turns:
    segments = [segment for segment in ours.bones if segment != "scapula"]
    resting, carriers = zip(*(_joint(theirs, segment) for segment in [*segments, "sole"]), strict=True)
    playing = np.stack([moved(source.moves[bone], point) for point, bone in zip(resting, carriers, strict=True)], 1)
    turns = nearest_rotations(np.stack([source.moves[bone] for bone in carriers], 1))
    pointed = _pointed(turns, np.array(resting), playing, ours.free_joints)
    if segments[-1] == "hoof":  # its bone may point anywhere, but its sole is flat
        bend = swing(np.diff(ours.joints, axis=0)[-2], resting[-2] - resting[-3])
        pointed[-1] = turns[:, -2] @ (np.eye(3) if ours.stands and theirs.stands else bend)
    blade = {}
    if "scapula" in ours.bones and "scapula" in theirs.bones:
        blade[ours.bones["scapula"]] = nearest_rotations(source.moves[theirs.bones["scapula"]])
    return blade | {ours.bones[segment]: turn for segment, turn in zip(segments, pointed, strict=True)}


def _joint(leg: Leg, segment: str) -> tuple[np.ndarray, str]:
    """Where a segment starts, and the bone that carries it. A leg that lacks it has it part way along another."""
    have = list(leg.bones)
    if segment == "sole":
        return leg.joints[-1], leg.foot
    if segment in have:
        return leg.joints[have.index(segment)], leg.bones[segment]
    above = sum(SEGMENTS.index(each) < SEGMENTS.index(segment) for each in have) - 1
    top, bottom = HEIGHTS[have[above]], HEIGHTS[[*have, "sole"][above + 1]]
    start, end = leg.joints[above : above + 2]
    return start + (end - start) * (top - HEIGHTS[segment]) / (top - bottom), leg.bones[have[above]]


def _neck(source: Performance, target: Body) -> Turns:
    """A neck keeps the arch and carriage that it was modelled with, unless that is far from the source's."""
    theirs, ours = source.body.chain("neck", "head"), target.chain("neck", "head")
    if not theirs or not ours:
        return {}
    resting, joints = source.body.skeleton.joints(theirs), target.skeleton.joints(ours)
    chords = joints[-1] - joints[0], resting[-1] - resting[0]
    share = np.clip(angle_between(*chords) / NATURAL_NECKS - 1, 0, 1)
    carriage = nearest_rotations(share * swing(*chords) + (1 - share) * np.eye(3))
    links = _along(source, theirs[:-1] or theirs, joints[:-1] if len(ours) > 1 else joints).swapaxes(0, 1)
    turns, head = dict(zip(ours, links, strict=False)), nearest_rotations(source.moves[theirs[-1]])
    for part in {"head", "jaw", "L_ear", "R_ear"} & target.bones.keys() & source.body.bones.keys():
        turn = nearest_rotations(source.moves[source.body.bones[part]])
        if part == "jaw":  # it may be a lip on one rig and the whole mandible on the other
            opened = head.swapaxes(1, 2) @ turn
            turn = head @ rotations_of(np.arctan2(opened[:, 0, 2], opened[:, 0, 0]).clip(0, WIDEST_JAW)[:, None] * LEFT)
        turns[target.bones[part]] = turn
    return {bone: turn @ carriage for bone, turn in turns.items()}


def _tail(source: Performance, target: Body) -> Turns:
    theirs, ours = source.body.chain("tail", "tail_tip"), target.chain("tail", "tail_tip")
    if not theirs or not ours:
        return {}
    resting, joints = _with_tip(source.body, theirs), _with_tip(target, ours)
    playing = np.concatenate([source.joints(theirs), moved(source.moves[theirs[-1]], resting[-1:])], 1)
    weights = resampling(resting, joints)
    playing = weights @ playing
    turns = _along(source, [*theirs, theirs[-1]], joints)
    return dict(zip(ours, _pointed(turns, weights @ resting, playing, joints), strict=True))


def _with_tip(body: Body, chain: list[str]) -> np.ndarray:
    """[bones + 1, 3] Where nothing shows the tip, the last bone is like the one before."""
    joints = body.skeleton.joints(chain)
    beyond = np.r_[body.skeleton.extent(chain[-1]), body.skeleton.skin.get(chain[-1], joints[:0])]
    distances = np.linalg.norm(beyond - joints[-1], axis=1)
    if distances.max() > 0:
        return np.r_[joints, [beyond[distances > 0.8 * distances.max()].mean(0)]]
    return np.r_[joints, [2 * joints[-1] - (joints[-2] if len(chain) > 1 else joints[-1] + [1, 0, 1])]]
