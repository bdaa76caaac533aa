"""The installed extension with the real pipeline in its worker."""

import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from looking import contents, part, vertices

pytest.importorskip("torch")

from hoofprint.core.body.model import posed_vertices
from hoofprint.core.perception.backbone import download_backbone
from hoofprint.core.pipeline import reconstruct
from hoofprint.core.settings import Settings


@pytest.fixture(autouse=True)
def real_worker(api, monkeypatch):
    download_backbone()  # Blender is offline here, and so is its worker
    monkeypatch.setenv("HOOFPRINT_PYTHON", sys.executable)


def test_the_button_gives_what_the_function_gives(repository, scene):
    clip, options = repository / "demo" / "horse.mp4", scene.hoofprint
    result, _ = reconstruct(clip, Settings(frames=slice(10, 16), withers_height=1.5))
    options.footage, options.withers_height, options.match_scene = str(clip), 1.5, True
    options.use_range, options.first_frame, options.last_frame = True, 11, 16
    assert bpy.ops.hoofprint.reconstruct() == {"FINISHED"}
    assert (scene.frame_start, scene.frame_end) == (1, 6)
    for row, posed in enumerate(posed_vertices(result.horse, result.motion, slice(None))):
        assert np.abs(vertices("mesh", row + 1) - posed).max() < 1e-3
    assert len(part("splats").data.vertices) == len(result.avatar.splat_faces)


def test_bad_footage_gives_a_message_and_changes_nothing(scene, tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    bpy.data.images.new("blank", 320, 240).save(filepath=str(tmp_path / "blank.png"))
    before = contents()
    for name, cause in (("missing.mp4", "does not exist"), ("text.mp4", "cannot be read"), ("blank.png", "horse")):
        scene.hoofprint.footage = str(tmp_path / name)
        with pytest.raises(RuntimeError, match=f"{name}.*{cause}|{cause}.*{name}"):
            bpy.ops.hoofprint.reconstruct()
        assert contents() == before and not Path(scene.hoofprint.results_folder).exists()
