"""What the user should know about a reconstruction that succeeded, in plain sentences."""

import numpy as np

from .result import Footage, Result
from .settings import Settings

USUAL_HEIGHT_M = 1.6
"""Times below hold at this withers height, and go with its square root."""
USUAL_SWING_S, LONGEST_SWING_S = 0.4, 0.68
"""A hoof is in the air for about as long in every gait, so this tells a slowed canter from a true walk."""
FASTEST_STRIDES_HZ = 3.3
FEWEST_STRIDES = 4
"""Of all legs together."""
CAPTURE_RATES_FPS = np.array([24, 30, 50, 60, 100, 120, 180, 240, 480, 960])
HEIGHT_TOLERANCE = 0.15
LONG_GAP_S = 1.0
LITTLE_COAT = 0.2
"""One good picture from the side shows 0.3."""
LISTED = 6


def notices_for(result: Result, settings: Settings) -> list[str]:
    height = _height(result, settings) if (settings.camera or settings.beside) and not settings.same_horse else None
    found = _unseen(result), _stride_rate(result), height, _little_coat(result)
    return [notice for notice in found if notice]


def cut_notice(shots: list[Footage], chosen: Footage) -> str:
    index = [shot.first_frame for shot in shots].index(chosen.first_frame)
    last = index == len(shots) - 1
    frame = chosen.first_frame if last else chosen.first_frame + len(chosen.times_s)
    others = [f"--frames {shot.frame_range}" for shot in shots[:index] + shots[index + 1 :]]
    return (
        f"A cut {'starts' if last else 'ends'} the shot at frame {frame}, so only frames {chosen.frame_range} were "
        f"reconstructed. For the rest, run again with {_listed(others)}. If there is no cut, add --ignore-cuts."
    )


def runs_of(flags: np.ndarray) -> np.ndarray:
    """[runs, 2] The start and the stop of each run of True."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _unseen(result: Result) -> str | None:
    footage, runs = result.footage, runs_of(result.motion.confidence == 0)
    if not len(runs):
        return None
    spans = _listed([f"{start}:{stop}" for start, stop in runs + footage.first_frame])
    notice = f"The horse was not seen in frames {spans}, so its pose there is filled in."
    times_s = footage.true_times_s
    returns = [
        stop for start, stop in runs if start and stop < len(times_s) and times_s[stop] - times_s[start] > LONG_GAP_S
    ]
    if returns:
        notice += f" Check that the horse in frame {footage.first_frame + returns[0]} is the same one."
    return notice


def _little_coat(result: Result) -> str | None:
    if result.avatar is None or result.avatar.coat_seen >= LITTLE_COAT:
        return None
    return (
        f"Only {result.avatar.coat_seen:.0%} of the coat was seen clearly, so its colours are mostly a guess. "
        "Use footage that shows the whole horse from the side."
    )


def _stride_rate(result: Result) -> str | None:
    footage, height = result.footage, result.horse.withers_height
    swings_s, strides_s = _strides(result).T
    if len(strides_s) < FEWEST_STRIDES:
        return None
    real = swings_s > np.quantile(swings_s, 0.75) / 4  # not a flicker of the contact
    tempo = np.sqrt(height / USUAL_HEIGHT_M)
    swing_s, rate_hz = np.median(swings_s[real]), 1 / np.median(strides_s[real])
    slowdown = swing_s / (USUAL_SWING_S * tempo)
    likely_fps = slowdown * (footage.capture_fps or footage.fps)
    seen = f"The horse takes {rate_hz:.2f} strides a second, with each hoof in the air for {swing_s:.2f} s"
    if swing_s > LONGEST_SWING_S * tempo:
        usual_fps = CAPTURE_RATES_FPS[np.abs(np.log(CAPTURE_RATES_FPS / likely_fps)).argmin()]
        return (
            f"{seen}: too slow for any horse of {height:.2f} m. This is probably slow motion, by about "
            f"{slowdown:.1f} times. For true time, give the rate at which it was filmed, perhaps "
            f"--capture-fps {usual_fps}."
        )
    if rate_hz > FASTEST_STRIDES_HZ / tempo:
        return (
            f"{seen}: too fast for any horse of {height:.2f} m. For true time, give the rate at which it was filmed, "
            f"perhaps --capture-fps {likely_fps:.0f}."
        )
    return None


def _strides(result: Result) -> np.ndarray:
    """[strides, 2] The true seconds of swing and in all, from one lift-off to the next, where the horse was seen."""
    motion, times_s = result.motion, result.footage.true_times_s
    strides = []
    for planted in [] if motion.contacts is None else motion.contacts.T:
        swings = runs_of(~planted.astype(bool))
        for (lift, land), (next_lift, _) in zip(swings, swings[1:], strict=False):
            if lift and motion.confidence[lift:next_lift].all():
                strides.append(times_s[[land, next_lift]] - times_s[lift])
    return np.reshape(strides, (-1, 2))


def _height(result: Result, settings: Settings) -> str | None:
    height = result.horse.withers_height
    if abs(height / settings.withers_height - 1) <= HEIGHT_TOLERANCE:
        return None
    return (
        f"In the tracked camera's world the horse stands {height:.2f} m at the withers, not "
        f"{settings.withers_height:.2f} m. If that is wrong, check the track's scale, and that its floor is z = 0."
    )


def _listed(items: list[str]) -> str:
    if len(items) > LISTED:
        items = [*items[: LISTED - 1], f"{len(items) - LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
