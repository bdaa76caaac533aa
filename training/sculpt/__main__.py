"""Command line of the recipe."""

import os
from pathlib import Path

import numpy as np
import tyro

from .assemble import assemble
from .skin import sculpt_skin

BODY_FILE = Path(__file__).parents[2] / "core" / "body" / "horse.npz"


def main(output: Path = BODY_FILE, seed: int = 0) -> None:
    """Sculpt, rig and unwrap the horse.

    Args:
        output: The body file to write. It is replaced in one step.
        seed: Varies the locks of hair.
    """
    arrays = assemble(sculpt_skin(), seed)
    partial = output.with_suffix(".partial.npz")
    np.savez_compressed(partial, **arrays)
    partial.replace(output)
    print(f"{output}: {len(arrays['template'])} vertices, {len(arrays['faces'])} triangles", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
    os._exit(0)  # bpy can hang while the interpreter shuts down
