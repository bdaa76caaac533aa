"""Build the extension's zip for each platform, and have Blender validate them. Needs bpy and pip.

python scripts/build_zip.py [FOLDER]      FOLDER is dist/ by default
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))


def download(wheel: Path) -> None:
    name, version, *_, platforms = wheel.stem.split("-")
    options = "--quiet", "--no-deps", "--only-binary=:all:", "--platform", platforms.split(".")[-1]
    subprocess.run(
        [sys.executable, "-m", "pip", "download", *options, "-d", wheel.parent, f"{name}=={version}"], check=True
    )


def blender_extension(*arguments: str | Path) -> None:
    """What `blender --command extension` runs."""
    tool = Path(bpy.utils.system_resource("SCRIPTS")) / "addons_core/bl_pkg/cli/blender_ext.py"
    subprocess.run([sys.executable, tool, *arguments], check=True)


def build(folder: Path) -> None:
    for wheel in (ROOT / name for name in MANIFEST["wheels"]):
        if not wheel.exists():
            download(wheel)
    folder.mkdir(parents=True, exist_ok=True)
    blender_extension("build", "--source-dir", ROOT, "--output-dir", folder, "--split-platforms")
    for archive in folder.glob(f"{MANIFEST['id']}-{MANIFEST['version']}-*.zip"):
        blender_extension("validate", archive)


if __name__ == "__main__":
    build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist")
    os._exit(0)  # bpy can hang while Python shuts down
