import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest
from test_boundaries import libraries_reached

SHIPPED_FOLDERS = "commands", "core", "demo", "operators", "panels", "scene", "worker"


@pytest.fixture(scope="module")
def project(repository):
    return tomllib.loads((repository / "pyproject.toml").read_text())["project"]


@pytest.fixture(scope="module")
def shipped(repository):
    files = [*repository.glob("*.py"), *(path for name in SHIPPED_FOLDERS for path in (repository / name).rglob("*"))]
    return [path for path in files if path.is_file() and "__pycache__" not in path.parts and path.name[0] != "."]


def test_the_wheel_holds_every_module_and_data_file(repository, shipped, tmp_path):
    source = tmp_path / "any name-1.0"
    shutil.copytree(repository, source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "dist", "out"))
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("hoofprint-*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {f"hoofprint/{path.relative_to(repository).as_posix()}" for path in shipped}
    assert {"hoofprint/core/body/horse.npz", "hoofprint/demo/horse.mp4"} <= packed


def test_every_library_that_the_product_imports_is_a_dependency(repository, shipped, project):
    declared = {re.match(r"[\w-]+", requirement)[0].replace("-", "_") for requirement in project["dependencies"]}
    providers = packages_distributions() | {"bpy": ["bpy"], "mathutils": ["bpy"], "bpy_extras": ["bpy"]}
    for library in libraries_reached((path for path in shipped if path.suffix == ".py"), repository):
        assert declared & {name.lower().replace("-", "_") for name in providers[library]}, library


def test_the_extension_and_the_package_are_one_version(repository, project):
    assert tomllib.loads((repository / "blender_manifest.toml").read_text())["version"] == project["version"]
