"""One body's performance, on another. All frames are solved at once, with no update of the scene."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..reach import reach, rotations_of
from .body import Body, Leg
from .geometry import UP, arcs, blurred, move_of, moved, nearest_rotations
from .performance import Moves, Performance
from .planting import footfalls_of, hoof_path, steadied
from .turns import Turns, turns_of

EASE = {"scapula": 0.5, "upper": 1.0, "lower": 1.0, "cannon": 0.3, "pastern": 0.5}
"""How readily each joint gives, to bring a hoof to its place."""
CROUCHES, CROUCH_S, ROOT_S, LEAST_ROCKING, SLACK_USED = 4, 0.08, 0.3, 0.3, 0.35


def transfer(source: Performance, target: Body) -> Performance:
    if not (tripled := source.tripled()):
        return _transfer(source, target)
    solved, middle = _transfer(tripled, target), slice(len(source.times_s) - 1, 2 * len(source.times_s) - 1)
    moves = {bone: Ts[middle] for bone, Ts in solved.moves.items()}
    return Performance(target, source.times_s, moves, solved.contacts[middle])


def _transfer(source: Performance, target: Body) -> Performance:
    times_s, falls = source.times_s, footfalls_of(source)
    scale, pitch = _proportions(source, target)
    turns = turns_of(source, target, pitch)
    for theirs, ours, each in zip(source.body.legs, target.legs, falls, strict=True):
        if "hoof" in ours.bones:  # a taller hoof rocks less, so that its joint sways no further than the source's
            share = np.clip(scale * theirs.foot_length / ours.foot_length, LEAST_ROCKING, 1)
            turns[ours.foot] = steadied(turns[ours.foot], each.planted, times_s, share)
    moves = _hung(target, turns)
    moves = _shifted(moves, scale * _tops(source.body, source.moves).mean(1) - _tops(target, moves).mean(1))

    planted, length = np.array([each.planted for each in falls]).T, scale * source.body.leg_length
    if (standing := planted.any(1)).any():
        gaps = (_lowest(target, moves) * planted).sum(1)[standing] / planted.sum(1)[standing]
        moves = _shifted(moves, -blurred(np.interp(times_s, times_s[standing], gaps), times_s, 0.25)[:, None] * UP)
    spans = [_span(leg, moves, moves[leg.foot]) for leg in target.legs]
    feet = [moves[leg.foot].copy() for leg in target.legs]
    for leg, foot, each in zip(target.legs, feet, falls, strict=True):
        foot[:, :3, 3] += hoof_path(leg, foot, each, times_s, length, scale)

    for _ in range(CROUCHES):  # the body sinks where a standing leg is too short, and a little before and after
        reaches = [_overreach(leg, moves, foot, fk) for leg, foot, fk in zip(target.legs, feet, spans, strict=True)]
        moves = _shifted(moves, -_envelope((np.array(reaches).T * planted).max(1).clip(0), times_s)[:, None] * UP)
    for leg, foot in zip(target.legs, feet, strict=True):
        moves |= _bent(leg, moves, foot)
    if root := target.bones.get("root"):
        moves[root] = _travel(target, moves, times_s)
    return Performance(target, times_s, moves, planted)


def _span(leg: Leg, moves: Moves, foot: np.ndarray) -> np.ndarray:
    """[frames] From the leg's upper joint to its foot's."""
    return np.linalg.norm(moved(foot, leg.joints[-2]) - moved(moves[leg.bones["upper"]], leg.free_joints[0]), axis=1)


def _overreach(leg: Leg, moves: Moves, foot: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """[frames] How much too far away the foot is. A leg uses little of its slack: near its end, joints would snap."""
    return _span(leg, moves, foot) - spans - SLACK_USED * (arcs(leg.free_joints)[-2] - spans)


def _envelope(values: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    envelope = np.zeros_like(values)
    for row in np.flatnonzero(values > 0.01 * values.max()):
        envelope = np.maximum(envelope, values[row] * np.exp(-0.5 * ((times_s - times_s[row]) / CROUCH_S) ** 2))
    return envelope


def _proportions(source: Performance, target: Body) -> tuple[float, float]:
    """How much longer the target's legs are, and the trunk's pitch that has both ends stand when the source's do."""
    rest = replace(source, moves=dict.fromkeys(source.moves, np.eye(4)[None]))
    moves = _hung(target, turns_of(rest, target, 0))
    theirs, ours = _tops(source.body, rest.moves)[0], _tops(target, moves)[0]
    their_lows, our_lows = _lowest(source.body, rest.moves)[0], _lowest(target, moves)[0]
    scale = (ours[:, 2] - our_lows).mean() / (theirs[:, 2] - their_lows).mean()
    fore_less_hind = np.array([1, 1, -1, -1])
    return scale, np.arctan2(fore_less_hind @ (our_lows - scale * their_lows), fore_less_hind @ ours[:, 0])


def _hung(body: Body, turns: Turns) -> Moves:
    """Each bone hangs from the nearest that is posed above it, and the topmost turns about its own head."""
    skeleton, bones, spine = body.skeleton, body.bones, body.chain("hips", "chest")
    top = min(spine, key=lambda bone: len(skeleton.lineage(bone)))
    above = skeleton.lineage(top)[:-1]
    above = above[above.index(bones["root"]) + 1 :] if bones.get("root") in above else above
    turns = dict.fromkeys(above, turns[top]) | turns
    hangers = {below: bone for leg in body.legs for bone, below in pairwise(leg.bones.values())}
    moves: Moves = {}

    def hang(bone: str) -> np.ndarray:
        if bone not in moves:
            head, posed = skeleton.heads[bone], [each for each in skeleton.lineage(bone)[:-1] if each in turns]
            if bone in (*above, top):
                moves[bone] = move_of(turns[top], skeleton.heads[top], skeleton.heads[top])
            else:
                others = spine[: spine.index(bone)] or [top] if bone in spine else spine
                nearest = min(others, key=lambda each: np.linalg.norm(skeleton.heads[each] - head))
                parent = hang(hangers.get(bone) or (posed[-1] if posed else nearest))
                moves[bone] = move_of(turns.get(bone, parent[:, :3, :3]), head, moved(parent, head))
        return moves[bone]

    for bone in (*turns, *hangers.values()):
        hang(bone)
    return moves


def _bent(leg: Leg, moves: Moves, foot: np.ndarray) -> Moves:
    """The leg, bent to meet its foot."""
    bones, heads = list(leg.bones.values()), leg.joints[:-1]
    joints = np.stack([moved(moves[bone], head) for bone, head in zip(bones, heads, strict=True)], 1)
    goals, hinges = moved(foot, heads[-1]), moves[leg.bones["upper"]][:, :3, 1]
    turns = reach(joints, hinges, goals, np.array([EASE[segment] for segment in list(leg.bones)[:-1]]))
    bent, joint = {}, joints[:, 0]
    for bone, turn, (head, tail) in zip(bones, turns.swapaxes(0, 1), pairwise(heads), strict=False):
        bent[bone] = move_of(turn @ moves[bone][:, :3, :3], head, joint)
        joint = moved(bent[bone], tail)
    return bent | {leg.foot: move_of(foot[:, :3, :3], heads[-1], joint)}


def _travel(body: Body, moves: Moves, times_s: np.ndarray) -> np.ndarray:
    """The root keeps to the floor under the body, and turns as that does, less its sway."""
    tops = _tops(body, moves)
    trunk = nearest_rotations(moves[body.bones["hips"]] + moves[body.bones["chest"]])
    headings = np.unwrap(np.arctan2(trunk[:, 1, 0] - trunk[:, 0, 1], trunk[:, 0, 0] + trunk[:, 1, 1]))
    turns = rotations_of(blurred(headings, times_s, ROOT_S)[:, None] * UP)
    return move_of(turns, np.zeros(3), tops.mean(1) * [1, 1, 0])


def _shifted(moves: Moves, shifts: np.ndarray) -> Moves:
    shift = move_of(np.eye(3), np.zeros(3), shifts)
    return {bone: shift @ Ts for bone, Ts in moves.items()}


def _tops(body: Body, moves: Moves) -> np.ndarray:
    """[frames, 4, 3] Each leg's upper joint."""
    return np.stack([moved(moves[leg.bones["upper"]], leg.free_joints[0]) for leg in body.legs], 1)


def _lowest(body: Body, moves: Moves) -> np.ndarray:
    """[frames, 4] Each sole's height."""
    return np.stack([moved(moves[leg.foot], leg.sole)[..., 2].min(1) for leg in body.legs], 1)
