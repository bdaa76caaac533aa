"""Blender's half of `cycles`, which may run in a Python without torch."""

import os
import sys
from pathlib import Path

import bpy
import numpy as np

from ..core.result_file import load_result
from ..scene.build import save_scene
from ..scene.roles import horses_in
from ..scene.splats import set_native
from ..tests.blender.looking import render


def main(folder: Path, kind: str, row: int, samples: int) -> None:
    save_scene(load_result(folder / "result.npz"), folder / "scene.blend")
    scene = bpy.context.scene
    set_native(horses_in(scene)[0], kind == "native")
    bpy.data.collections["Stage"].hide_render = scene.render.film_transparent = True
    scene.cycles.use_adaptive_sampling = False
    scene.frame_set(scene.frame_start + row)
    np.save(folder / "render.npy", render(folder, "CYCLES", samples))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
    os._exit(0)  # bpy can hang while Python shuts down
