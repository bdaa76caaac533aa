import importlib
import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest

from hoofprint.core.result_file import load_result


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """What `sample.py` writes. Where there is no torch, HOOFPRINT_SAMPLE names a folder written elsewhere."""
    if stored := os.environ.get("HOOFPRINT_SAMPLE"):
        return Path(stored)
    folder = tmp_path_factory.mktemp("sample")
    subprocess.run([sys.executable, Path(__file__).with_name("sample.py"), folder], check=True)
    return folder


@pytest.fixture(scope="session")
def result(sample):
    return load_result(sample / "sample.hoofprint.npz")


@pytest.fixture(scope="session")
def sunny(sample):
    """The same result, with a light and an albedo."""
    return load_result(sample / "sunny.hoofprint.npz")


@pytest.fixture(scope="session")
def surrounded(sample):
    """The same result, with surroundings."""
    return load_result(sample / "surrounded.hoofprint.npz")


@pytest.fixture(scope="session")
def trot(repository):
    """The demo clip as it was reconstructed, with real strides and contacts, and no avatar."""
    stored = load_result(Path(__file__).with_name("trot.hoofprint.npz"))
    return replace(stored, footage=replace(stored.footage, path=str(repository / "demo" / "horse.mp4")))


@pytest.fixture(scope="session")
def expected(sample):
    return dict(np.load(sample / "expected.npz"))


@pytest.fixture
def scene():
    """Blender's start-up scene: a cube, a camera and a light, at 24 frames a second."""
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture(scope="session")
def zips(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, repository / "scripts" / "build_zip.py", folder], check=True, timeout=600)
    return {path.stem.rpartition("-")[2]: path for path in folder.iterdir()}


@pytest.fixture(scope="session")
def installed(zips):
    """The `operators.api` of this platform's zip, installed and enabled."""
    archive = zips[{"linux": "linux_x64", "darwin": "macos_arm64", "win32": "windows_x64"}[sys.platform]]
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    return importlib.import_module("bl_ext.user_default.hoofprint.operators.api")


@pytest.fixture
def api(installed, scene, tmp_path, monkeypatch):
    monkeypatch.delenv("HOOFPRINT_PYTHON", raising=False)
    bpy.context.preferences.system.use_online_access = False
    scene.hoofprint.results_folder = str(tmp_path / "Ergebnisse é")
    yield installed
    installed.stop_worker()


@pytest.fixture
def mock_python(sample, tmp_path):
    """A program that stands for the worker's Python. It runs the real worker on the pipeline of `mock_worker.py`."""
    if os.name == "nt":
        pytest.skip("the mock is a shell script")
    command = shlex.join(map(str, [sys.executable, Path(__file__).with_name("mock_worker.py"), sample, tmp_path]))
    program = tmp_path / "mock python"
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o755)
    return program


@pytest.fixture
def jobs(api, mock_python, tmp_path, monkeypatch):
    """Puts the mock to work. Call it for what the worker noted of each job."""
    monkeypatch.setenv("HOOFPRINT_PYTHON", str(mock_python))
    return lambda: [json.loads(line) for line in (tmp_path / "jobs.jsonl").read_text().splitlines()]
