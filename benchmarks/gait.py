"""Measure the gait report on VarenPoser clips of unseen seeds, from their pixels, against their true motion."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import tyro

from ..core.body.skeleton import LANDMARKS
from ..core.gait.figures import LENGTH, MAX_DIFFS, MIN_DIFFS, STANCES, TIME
from ..core.gait.notes import view_of
from ..core.gait.signals import PARTS
from ..core.gait.visits import Findings, Visit, measure
from ..core.motion.rhythm import END_ON_DEGREES
from ..core.result import Result
from ..training.synthetic.clips import truth
from .gait_clips import Script, even_script, uneven_script
from .measures import Figures, print_table
from .runs import Reuse, in_parallel, reconstructed

FINER = 8
"""The truth is sampled so many times in each frame."""
FIGURES = ("view", "gait", "lead", "time_error", "time_2", "length_error", "contacts_1", "extra", "stance_bias")
ASYMMETRIES = tuple(f"{part}_{figure}" for part in PARTS for figure in ("true", "found", "error"))


def true_findings(script: Script, result: Result) -> Findings:
    shot = script.shot(FINER)
    horse, motion, camera = truth(shot)
    evidence = replace(result.evidence, landmark_confidence=np.ones((len(shot.times_s), len(LANDMARKS))))
    return measure(
        Visit("truth", Result(replace(result.footage, times_s=shot.times_s), evidence, horse, motion, camera, None))
    )


def score(script: Script, result: Result) -> Figures:
    found, true = measure(Visit(script.action, result)), true_findings(script, result)
    figures: Figures = {"gait": [100.0 * (found.gait == script.gait)], "view": [view_of(true).degrees_from_side]}
    figures |= _contacts(found, true)
    if true.lead:
        figures["lead"] = [100.0 * (found.lead == true.lead)]
    if not true.groups:
        return figures
    if not found.groups:
        return figures | {"time_2": [0.0]}
    ours, theirs = found.groups[0].spreads, true.groups[0].spreads
    time, length = (100 * abs(ours[figure].mean / theirs[figure].mean - 1) for figure in (TIME, LENGTH))
    figures |= {"time_error": [time], "time_2": [100.0 * (time <= 2)], "length_error": [length]}
    biases_s = [ours[figure].mean - theirs[figure].mean for figure in STANCES if figure in ours]
    figures["stance_bias"] = [bias_s * script.fps for bias_s in biases_s]
    for part, diffs in zip(PARTS, zip(MIN_DIFFS, MAX_DIFFS, strict=True), strict=True):
        if diffs[0] in ours and diffs[0] in theirs:
            larger = max(diffs, key=lambda figure: abs(theirs[figure].mean))
            put, kept = np.sign(theirs[larger].mean) * np.array([theirs[larger].mean, ours[larger].mean])
            figures |= {f"{part}_true": [put], f"{part}_found": [kept], f"{part}_error": [abs(kept - put)]}
    return figures


def _contacts(found: Findings, true: Findings) -> Figures:
    """Each true landing and lift-off of a leg that was seen, against the nearest that was found."""
    within, extra = [], []
    for leg in range(4):
        seen = found.signals.legs_seen[:, leg]
        ours, theirs = (
            np.diff(contacts[:, leg].astype(int))
            for contacts in (found.signals.contacts, true.signals.contacts[::FINER])
        )
        for change in (1, -1):
            for these, those, samples in ((theirs, ours, within), (ours, theirs, extra)):
                rows = np.flatnonzero((these == change) & seen[1:] & seen[:-1])
                # One in the clip's first or last step may have its partner just outside.
                rows = rows[(rows > 0) & (rows < len(these) - 1)]
                samples += [change in those[row - 1 : row + 2] for row in rows]
    return {"contacts_1": [100.0 * hit for hit in within], "extra": [100.0 * (not hit) for hit in extra]}


def _run(folder: Path, reuse: Reuse, script: Script) -> tuple[str, Figures]:
    clip = script.case(folder)
    result = reconstructed(clip.video, clip.settings, reuse)
    return clip.video.stem, score(script, result) if result else {"gait": [0.0]}


def main(out: Path, /, clips: int = 28, uneven: int = 12, workers: int = 1, reuse: Reuse = "nothing") -> None:
    """Print the figures for each clip, for each gait, for each kind of shot and for all.

    Args:
        out: Keeps the videos and the results. Empty it after a change to the generator.
        clips: How many clips of the seven gaits to take.
        uneven: How many trots with 20 mm of asymmetry to take.
        workers: Clips that run at once.
        reuse: What to take from the results in OUT. With "evidence", only the camera and the motion are solved.
    """
    out.mkdir(parents=True, exist_ok=True)
    scripts = [*map(even_script, range(clips)), *map(uneven_script, range(uneven))]
    scored = list(in_parallel(partial(_run, out, reuse), scripts, workers))
    for part, names in ((slice(clips), FIGURES), (slice(clips, None), ("view", "gait", *ASYMMETRIES))):
        groups = {name: [figures] for name, figures in scored[part]}
        for script, (_, figures) in zip(scripts[part], scored[part], strict=True):
            view = "end-on" if figures.get("view", [0])[0] > END_ON_DEGREES else "side or oblique"
            for group in (script.gait, view, "plain" if script.heading is not None else "any shot", "all"):
                groups.setdefault(group, []).append(figures)
        print_table(dict(sorted(groups.items())), names)
        print()


if __name__ == "__main__":
    tyro.cli(main)
