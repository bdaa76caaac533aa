"""The worker's own Python environment, installed by the uv that the extension brings."""

import os
import re
import sys
import tomllib
import zipfile
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..core.errors import HoofprintError
from .child import Child
from .client import Worker
from .task import Step, Task

EXTENSION = Path(__file__).resolve().parents[1]
UV, PYTHON = ("uv.exe", "Scripts/python.exe") if os.name == "nt" else ("uv", "bin/python")
UNITS = {"K": 2**10, "M": 2**20, "G": 2**30}
LIBRARIES_SHARE = 0.9
"""Of the progress bar. The rest is the backbone's."""


@cache
def requirements() -> tuple[str, ...]:
    """The package's dependencies, less Blender itself."""
    project = tomllib.loads((EXTENSION / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return tuple(requirement for requirement in project["dependencies"] if not re.match(r"bpy\b", requirement))


@dataclass(frozen=True)
class Environment:
    folder: Path

    @property
    def python(self) -> Path:
        return self.folder / "venv" / PYTHON

    @property
    def ready(self) -> bool:
        """Whether a set-up ran to its end, for this Blender and these requirements."""
        return self._receipt.exists() and self._receipt.read_text(encoding="utf-8") == _contents()

    def set_up(self, worker: Worker) -> Task[None]:
        """Install from scratch, then prepare the `worker` that will run here. Finished downloads are kept."""
        worker.stop()
        uv = self._unpack_uv()
        self._receipt.unlink(missing_ok=True)
        yield from self._run(uv, "venv", "--clear", "--no-project", "--python", sys.executable, self.folder / "venv")
        yield from self._run(uv, "pip", "install", "--python", self.python, *requirements())
        with closing(worker.prepare()) as preparing:
            yield from (Step(step.stage, LIBRARIES_SHARE) for step in preparing)
        self._receipt.write_text(_contents(), encoding="utf-8")

    @property
    def _receipt(self) -> Path:
        return self.folder / "installed.txt"

    def _unpack_uv(self) -> Path:
        """Blender installs a wheel's programs without the right to run them, so take uv from the wheel itself."""
        wheel = next(EXTENSION.glob("wheels/uv-*.whl"), None)
        if not wheel:
            raise HoofprintError(f"{EXTENSION} holds no uv. Install Hoofprint's zip, or name the worker's Python.")
        uv = self.folder / UV
        with zipfile.ZipFile(wheel) as archive:
            uv.write_bytes(archive.read(next(name for name in archive.namelist() if name.endswith(f"/scripts/{UV}"))))
        uv.chmod(0o755)
        return uv

    def _run(self, *command: str | Path) -> Task[None]:
        child, lines = Child(command, {"UV_CACHE_DIR": str(self.folder / "cache")}, read_errors=True), []
        try:
            while not child.ended:
                lines += child.new_lines()
                yield _step_after(lines)
        finally:
            child.kill()
        if child.process.returncode:
            print(*lines, sep="\n", file=sys.stderr)
            cause = " ".join(lines).rpartition("error: ")[2][:300]
            raise HoofprintError(
                f"The set-up in {self.folder} failed. Check the connection and the free space. uv says: {cause}"
            )


def _contents() -> str:
    return "\n".join([sys.executable, *requirements()])


def _step_after(lines: list[str]) -> Step:
    """uv announces each large download with its size, and again when it is done."""
    log = "\n".join(lines)
    announced = re.findall(r"^Downloading (\S+) \(([\d.]+)([KMG])iB\)", log, re.MULTILINE)
    sizes = {name: float(size) * UNITS[unit] for name, size, unit in announced}
    if not sizes:
        return Step("Choosing libraries", 0.0)
    done = sum(sizes.get(name, 0) for name in re.findall(r"^Downloaded (\S+)", log, re.MULTILINE))
    total = sum(sizes.values())
    return Step(f"Libraries: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB", LIBRARIES_SHARE * done / total)
