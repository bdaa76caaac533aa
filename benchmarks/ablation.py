"""What each part of the method adds: 4DEquine's ablation, and one of the evidence. Run from a checkout."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import tyro

from ..core.animoformer.network import WINDOW
from ..core.motion.fit import fit
from ..core.motion.solve import in_metres, pose_problem
from ..core.progress import silent
from ..core.result import Result
from ..core.result_file import RESULT_SUFFIX, load_result
from ..core.settings import Settings
from . import measures
from .paper_recipe import scoring
from .runs import camera_path_of, in_parallel, pixels_of
from .varenposer import case


class Variant(NamedTuple):
    window: int = WINDOW
    fitted: bool = True
    zeroed: tuple[str, ...] = ()


VARIANTS = {
    "All": Variant(),
    "Windows of 8": Variant(window=8),
    "Windows of 4": Variant(window=4),
    "No temporal transformer": Variant(window=1),
    "No post-optimisation": Variant(fitted=False),
    "Neither": Variant(window=1, fitted=False),
    "No mask": Variant(zeroed=("masks", "hidden")),
    "No hidden parts": Variant(zeroed=("hidden",)),
}
FIGURES = ("pck05", "chamfer", "landmarks_cm", "path_rms", "contacts", "real pck05", "real iou")


def variants_of(video: Path, result: Result) -> list[Result]:
    camera_path, results = camera_path_of(video, result, Settings()), []
    for variant in VARIANTS.values():
        evidence = replace(result.evidence, **{name: 0 * getattr(result.evidence, name) for name in variant.zeroed})
        solved = pose_problem(result.footage, evidence, camera_path, variant.window)
        solved = fit(*solved, silent) if variant.fitted else solved
        horse, motion, camera = in_metres(*solved, evidence, result.horse.withers_height)
        results.append(replace(result, horse=horse, motion=motion, camera=camera))
    return results


def _generated(folder: Path, number: int) -> list[measures.Figures]:
    clip = case(folder, number)
    results = variants_of(clip.video, load_result(clip.video.with_suffix(RESULT_SUFFIX)))
    return [measures.score(clip.truth, result) for result in results]


def _real(path: Path) -> list[measures.Figures]:
    original = load_result(path)
    video = Path(original.footage.path)
    scores = [scoring.score(pixels_of(each), each.footage, video.parent) for each in variants_of(video, original)]
    return [{f"real {name}": [value] for name, value in each.items()} for each in scores]


def main(varenposer: Path, real: list[Path], /, clips: int = 20, workers: int = 1) -> None:
    """Solve stored evidence again in each variant.

    Args:
        varenposer: The folder in which `benchmarks.varenposer` left its results.
        real: Result files of labelled clips. Each counts once in the real figures.
        clips: How many of VarenPoser's to take.
        workers: Clips that run at once.
    """
    scored = [*in_parallel(partial(_generated, varenposer), range(clips), workers), *in_parallel(_real, real, workers)]
    measures.print_table({name: [clip[row] for clip in scored] for row, name in enumerate(VARIANTS)}, FIGURES)


if __name__ == "__main__":
    tyro.cli(main)
