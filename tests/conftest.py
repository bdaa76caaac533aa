import os
import sys
import tempfile
from pathlib import Path

import pytest

EXIT_STATUS = pytest.StashKey[int]()
PROFILE = tempfile.TemporaryDirectory(prefix="hoofprint-profile-")
os.environ["BLENDER_USER_RESOURCES"] = PROFILE.name  # a clean profile, before anything imports bpy


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def real_data():
    """The folder of real footage and photos, which is no part of the repository."""
    if not (folder := os.environ.get("HOOFPRINT_DATA")) or not Path(folder).is_dir():
        pytest.skip("HOOFPRINT_DATA names no folder")
    return Path(folder).resolve()


def pytest_sessionfinish(session, exitstatus):
    session.config.stash[EXIT_STATUS] = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    PROFILE.cleanup()
    if "bpy" in sys.modules and EXIT_STATUS in config.stash:  # bpy can hang while Python shuts down
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.stash[EXIT_STATUS])
