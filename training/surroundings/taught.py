"""Examples from real footage: the teacher fits a clip with no network, and counts where the footage bears it out.

python -m hoofprint.training.surroundings.taught WORK RESULT...
"""

from pathlib import Path

import numpy as np
import tyro
from tyro.conf import Positional

from ...core.perception.backbone import load_backbone
from ...core.perception.network import load_network
from ...core.result_file import RESULT_SUFFIX, load_result
from ...core.surroundings.cues import Cue, cue_size
from ...core.surroundings.drawing import drawn_with_depths
from ...core.surroundings.ground import ground_depths
from ...core.surroundings.keyframes import read_keyframes
from ...core.surroundings.people import with_people
from ...core.surroundings.prior.manifold import DEPTH
from ...core.surroundings.static import make_static
from ...core.surroundings.work import Work
from ...core.video import reopen_video
from ..synthetic.surfaces import unit
from .examples import example_of, save_example
from .scenes import Truth
from .variants import Plain

KEYFRAMES, STEPS, STRIDE = 24, 200, 2
TRUSTED, AGREEMENT = 0.6, 0.1
FEWEST_CELLS = 20


def teach(result_file: Path, folder: Path, device: str) -> None:
    result = load_result(result_file)
    footage, seen = result.footage, np.flatnonzero(result.motion.confidence > 0.2)
    video = reopen_video(footage, Path(footage.path))
    rows = seen[:: max(round(footage.fps / 8), 1)][:KEYFRAMES].tolist()
    keyframes = list(with_people(list(read_keyframes(video, result, rows)), load_network(device)))
    keyframes = [each.resized(cue_size(each.camera.size)) for each in keyframes]
    work = Work(keyframes, result, load_backbone().to(device), Plain(), STEPS, 0, device)
    splats = make_static(work).splats
    for index in range(0, len(keyframes), STRIDE):
        cues, camera = work.cues(index), keyframes[index].camera
        depths, floor = drawn_with_depths(splats, camera, splats.colours[:, :0])[2], ground_depths(camera)
        on_floor = depths > 0.95 * floor
        normals = np.where(on_floor[..., None], (0, 0, 1), -unit(camera.rays()))
        truth = Truth(
            np.where(on_floor, floor, depths), normals, np.zeros((2, *normals.shape)), np.zeros_like(on_floor)
        )
        example, cells = example_of(keyframes[index], cues, truth, np.array([-0.125, 0.125])), cues.cells
        astray = abs(example["gaussians"][..., DEPTH] * cells[..., Cue.DEPTH_TRUST] - cells[..., Cue.PARALLAX_DEPTH])
        example["known"] = (cells[..., Cue.TRODDEN] > 0.9) | (cells[..., Cue.DEPTH_TRUST] > TRUSTED) & (
            astray < AGREEMENT
        )
        if example["known"].sum() >= FEWEST_CELLS:
            save_example(example, folder / f"{result_file.name.removesuffix(RESULT_SUFFIX)}-{index:02}.npz")


def main(work: Positional[Path], results: Positional[list[Path]], device: str = "cpu") -> None:
    """Never give it results of footage that is scored."""
    (folder := work / "taught").mkdir(parents=True, exist_ok=True)
    for result_file in results:
        teach(result_file, folder, device)


if __name__ == "__main__":
    tyro.cli(main)
