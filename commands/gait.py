"""`hoofprint gait`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tyro.conf import Positional, arg

from ..core.errors import HoofprintError
from .common import FAILED, Folder, attempt, reporting

if TYPE_CHECKING:
    from ..core.gait.visits import Findings, Visit


@dataclass(frozen=True)
class Gait:
    """Measure the gait, and write gait.html, gait.json, strides.csv and joints.csv."""

    inputs: Annotated[Positional[list[Path]], arg(metavar="RESULT_OR_SCENE...")]
    """Result files or saved scenes. Each horse is a visit, and several are set side by side."""
    output: Folder
    """The folder for the report. An earlier report there is replaced."""
    reject: Annotated[str, arg(metavar="[VISIT:]STRIDE,...", help_behavior_hint="(default: none)")] = ""
    """Strides to leave out, by the report's numbers: 2,5 of the first visit, or 2:3 for the second's third."""
    overwrite: bool = False
    """Also replace files that were edited, or that Hoofprint did not write."""

    def run(self) -> int:
        if not self.inputs:
            raise HoofprintError("There is no input. Give a result file or a scene.")
        rejected = parse_rejections(self.reject)
        visits, failed = _measurable(self.inputs)
        status = attempt(self.inputs[0], lambda: self._write(visits, rejected)) if visits else FAILED
        return FAILED if failed else status

    def _write(self, visits: list[tuple["Visit", "Findings"]], rejected: dict[int, set[int]]) -> list[Path]:
        if (last := max(rejected, default=0)) > len(visits):
            raise HoofprintError(f"--reject names visit {last}, but the last is {len(visits)}. Check the numbers.")
        from ..core.gait.report import write_report
        from ..core.gait.visits import measure

        findings = [
            measure(replace(visit, rejected=rejected[number])) if number in rejected else whole
            for number, (visit, whole) in enumerate(visits, start=1)
        ]
        return write_report(findings, self.output, self.overwrite)


def _measurable(inputs: list[Path]) -> tuple[list[tuple["Visit", "Findings"]], bool]:
    """The visits with their findings, and whether any other failed."""
    from ..core.gait.visits import measure

    visits, failures = [], []
    for path in inputs:
        with reporting(path, failures):
            for visit in _visits_in(path):
                with reporting(path, failures):
                    visits.append((visit, measure(visit)))
    return visits, bool(failures)


def parse_rejections(text: str) -> dict[int, set[int]]:
    """The strides of each visit."""
    rejected: dict[int, set[int]] = {}
    for item in text.replace(",", " ").split():
        if not (numbers := re.fullmatch(r"(?:([1-9]\d*):)?(\d+)", item)):
            raise HoofprintError(f"--reject {text} is no list of strides. Give 2,5 or, with visits, 1:2,2:5.")
        rejected.setdefault(int(numbers[1] or 1), set()).add(int(numbers[2]))
    return rejected


def _visits_in(path: Path) -> Iterator["Visit"]:
    from ..core.gait.visits import Visit
    from ..core.result_file import RESULT_SUFFIX, load_result, result_from_bytes

    if path.suffix.lower() != ".blend":
        yield Visit(path.name.removesuffix(RESULT_SUFFIX), load_result(path))
        return
    from ..scene.files import open_scene
    from ..scene.roles import horse_named, horses_in
    from ..scene.strides import measurable

    scene = open_scene(path)
    for name, result, rows in map(measurable, horses_in(scene) or [horse_named(scene)]):
        yield Visit(name, result_from_bytes(result, name), rejected_rows=rows)
