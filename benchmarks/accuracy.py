"""Reconstruct every scored set with default settings, and print what `score.py` makes of the scenes.

accuracy.py DATA OUT [SET...]

Clips that have masks are coloured from their first half, and their appearance is scored on the second.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

SETS = {
    **dict.fromkeys(("walk-led", "jump-low", "canter-roundpen", "walk-turn"), "clips"),
    **dict.fromkeys(("barn-test", "outline-test"), "photos"),
}
HALVES = {"jump-low": 29, "canter-roundpen": 178, "walk-turn": 143}


def score_set(data: Path, name: str, output: Path) -> dict[str, float]:
    folder = data / SETS[name] / name
    inputs = sorted(folder.glob("*.mp4" if SETS[name] == "clips" else "*.jpg"))
    colouring = ["--appearance-frames", f"0:{HALVES[name]}"] if name in HALVES else []
    # A refused photo scores nothing, so a failure here is part of the figure.
    subprocess.run(
        [sys.executable, "-m", "hoofprint.cli", "reconstruct", *inputs, "-o", output, *colouring],
        stdout=subprocess.DEVNULL,
        check=False,
    )
    scorer = [sys.executable, Path(__file__).with_name("score.py"), folder, output, "--sheet", output / "sheet.jpg"]
    return json.loads(subprocess.check_output(scorer + ["--appearance"] * (name in HALVES)).splitlines()[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    arguments = parser.parse_args()
    for name in arguments.sets:
        print(name, json.dumps(score_set(arguments.data, name, arguments.output / name)), flush=True)
