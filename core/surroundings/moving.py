"""The steps that make the moving Gaussians."""

from dataclasses import dataclass

import numpy as np

from ..body.model import posed_vertices
from ..result import MovingSplats, Splats
from .drawing import drawn_with_depths
from .mattes import Mattes, mattes_of, shadows_on_floor
from .moments import saddle_at, transformed
from .movers import FEWEST_PIXELS, RIDER_SPREAD, foresee, in_sight, rider_depths, seed_moving, spans_of, strung_together
from .moving_fit import Moment, fit_moving
from .pictures import grown
from .shadow import shadow_in
from .static import Static
from .work import Work

_IN_THE_WORLD = np.eye(4, dtype=np.float32)[:3]
OVER_FLOOR = 0.96
"""Of the floor's depth: where the shadow of a handler is drawn."""


@dataclass(frozen=True)
class _Comparison:
    """A keyframe beside the static Gaussians."""

    index: int
    behind: np.ndarray
    depths: np.ndarray
    mattes: Mattes


def make_moving(work: Work, static: Static) -> tuple[MovingSplats | None, MovingSplats | None]:
    """The rider and the others, with spreads for confidence."""
    riders, others, compared = [], [], []
    for span in work.counted(spans_of(len(work.keyframes)), "moving"):
        compared = compared[-1:] + [_compared(work, static, index) for index in span[bool(compared) :]]
        rows, middle = [work.keyframes[index].row for index in span], len(span) // 2
        if grown(compared[middle].mattes.rider, -1).sum() >= FEWEST_PIXELS:
            riders.append((rows, _rider(work, compared, middle)))
        elif riders:  # out of the picture, or missed: they stay seated
            riders.append((rows, riders[-1][1][-1:] * len(rows)))
        if grown(compared[middle].mattes.others, -1).sum() >= FEWEST_PIXELS:
            others.append((rows, _others(work, compared, middle, static.shades[span[middle]])))
    first, last, frames = work.keyframes[0].row, work.keyframes[-1].row, len(work.result.footage.times_s)
    mounted = riders[0][0][0] if riders else first
    return strung_together(riders, mounted, last, frames), strung_together(others, first, last, frames)


def _compared(work: Work, static: Static, index: int) -> _Comparison:
    keyframe, splats, horse = work.keyframes[index], static.splats, work.result.horse
    camera, (gain, haze) = keyframe.camera, static.exposures[index]
    colours, _, depths = drawn_with_depths(splats, camera, splats.colours[:, :3])
    vertices, behind = posed_vertices(horse, work.result.motion, [keyframe.row])[0], colours * gain + haze
    shadow = shadow_in(camera, vertices, horse.faces, static.towards_sun)
    return _Comparison(index, behind, depths, mattes_of(keyframe, behind, shadow))


def _rider(work: Work, compared: list[_Comparison], middle: int) -> list[Splats]:
    keyframes, matte = [work.keyframes[each.index] for each in compared], compared[middle].mattes.rider
    depths, saddles = rider_depths(keyframes[middle], matte), saddle_at(work.result, [each.row for each in keyframes])
    splats, _ = seed_moving(keyframes[middle], matte, depths, np.full_like(depths, RIDER_SPREAD))
    splats = transformed(splats, np.linalg.inv(np.vstack([saddles[middle], (0, 0, 0, 1)])))
    moments = [
        Moment(keyframe, each.mattes.rider, each.behind, saddle, 0 * splats.means)
        for keyframe, each, saddle in zip(keyframes, compared, saddles, strict=True)
    ]
    return fit_moving(splats, moments, middle, work.moving_steps, work.device)


def _others(work: Work, compared: list[_Comparison], middle: int, shade: np.ndarray) -> list[Splats]:
    keyframes, centre = [work.keyframes[each.index] for each in compared], compared[middle]
    keyframe, matte, camera = keyframes[middle], centre.mattes.others, keyframes[middle].camera
    times_s = [each.time_s - keyframe.time_s for each in keyframes]
    shadows = matte & shadows_on_floor(keyframe, centre.behind, centre.depths, shade)
    depths, spreads, steps = foresee(keyframe, matte, matte & ~shadows, work.cues(centre.index), work.prior, times_s)
    depths = np.where(shadows, OVER_FLOOR * centre.depths, in_sight(keyframe, matte & ~shadows, depths, centre.depths))
    splats, pixels = seed_moving(keyframe, matte, depths, spreads)
    (columns, rows), ranges = pixels.astype(int).T, camera.project(splats.means)[:, 2]
    shifts = [camera.points_at(pixels + step, ranges) - splats.means for step in steps[:, rows, columns]]
    moments = [
        Moment(keyframe, each.mattes.others, each.behind, _IN_THE_WORLD, shift.astype(np.float32))
        for keyframe, each, shift in zip(keyframes, compared, shifts, strict=True)
    ]
    return fit_moving(splats, moments, middle, work.moving_steps, work.device)
