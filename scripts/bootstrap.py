"""Install what a task needs into .venv, then run it. Needs only Python 3.8 or newer.

python scripts/bootstrap.py demo [OPTION...]        reconstruct the demo clip into out/
python scripts/bootstrap.py test [OPTION...]        run the tests; options go to pytest
python scripts/bootstrap.py test-blender5           run the Blender side's tests on Blender 5.3, without torch
python scripts/bootstrap.py lint                    run ruff and pyright
python scripts/bootstrap.py zip                     build the extension into dist/
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONSTRAINTS = ROOT / "scripts" / "constraints.txt"
BPY_PYTHONS = ("3.11", "3.13")


def demo(*options: str) -> None:
    run(development(), "-m", "hoofprint.cli", "demo", *options)


def test(*options: str) -> None:
    run(development("training"), "-m", "pytest", *options, cwd=ROOT)


def test_blender5(*options: str) -> None:
    packages = ["bpy==5.3.*", "pytest", "av<19", "opencv-python-headless", "pillow"]  # the mock worker reads footage
    python = environment(".venv-blender5", ("3.13",), packages, ["--no-deps", "-e", str(ROOT)])
    with tempfile.TemporaryDirectory() as sample:
        run(development(), ROOT / "tests" / "blender" / "sample.py", sample)
        run(development(), ROOT / "tests" / "varen_sample.py", Path(sample) / "varen")
        os.environ["HOOFPRINT_SAMPLE"] = sample
        run(python, "-m", "pytest", "tests/blender", *options, cwd=ROOT)


def lint() -> None:
    python = development("training")
    run(python, "-m", "ruff", "check", cwd=ROOT)
    run(python, "-m", "ruff", "format", "--check", cwd=ROOT)
    run(python, "-m", "pyright", "--pythonpath", python, cwd=ROOT)


def build_zip() -> None:
    run(development(), ROOT / "scripts" / "build_zip.py")


def development(*extras: str) -> Path:
    return environment(".venv", BPY_PYTHONS, ["-e", f"{ROOT}[{','.join(['dev', *extras])}]"])


def environment(name: str, versions: tuple[str, ...], *installs: list[str]) -> Path:
    """The Python of a virtual environment in the repository, in which each `pip install` has run."""
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    receipt = folder / "installed.txt"
    if not (receipt.exists() and python.exists()):
        run(find_python(versions), "-m", "venv", "--clear", folder)
        receipt.touch()
    sources = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()
    for arguments in installs:
        entry = hashlib.sha256(sources + repr(arguments).encode()).hexdigest()
        if entry not in receipt.read_text():
            run(python, "-m", "pip", "install", "--constraint", CONSTRAINTS, *arguments)
            receipt.write_text(f"{receipt.read_text()}{entry}\n")
    return python


def find_python(versions: tuple[str, ...]) -> str:
    """This Python, one that is installed, or one that uv downloads."""
    if not versions or f"{sys.version_info.major}.{sys.version_info.minor}" in versions:
        return sys.executable
    uv = [environment(".venv-uv", (), ["uv"]), "-m", "uv", "python"]
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))  # its inactive versions are not on the path
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, pyenv.glob("versions/*/bin"))])
    for version in versions:
        find = [*uv, "find", "--system", "--no-project", version]
        if found := subprocess.run(find, env={**os.environ, "PATH": path}, capture_output=True).stdout:
            return os.fsdecode(found.strip())
    run(*uv, "install", "--no-bin", versions[0])
    return find_python(versions)


def run(*command: str | Path, cwd: Path | None = None) -> None:
    """A command that fails has said why, so only its exit status is passed on."""
    if status := subprocess.run(command, cwd=cwd).returncode:
        sys.exit(status)


TASKS = {"demo": demo, "test": test, "test-blender5": test_blender5, "lint": lint, "zip": build_zip}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    TASKS[sys.argv[1]](*sys.argv[2:])
