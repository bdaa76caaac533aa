import errno
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from looking import contents, gaussians, part, read_ply
from mathutils import Matrix, Quaternion

from hoofprint.core.errors import HoofprintError
from hoofprint.scene.build import add_horse, save_scene
from hoofprint.scene.export import export, export_file
from hoofprint.scene.splats import HAS_NATIVE, set_native, set_relit


@pytest.fixture(scope="module")
def blend(result, tmp_path_factory):
    """Its frames are 4 to 15."""
    save_scene(result, path := tmp_path_factory.mktemp("export") / "horse.blend")
    return path


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, -2, 2)])
def test_a_file_holds_the_posed_gaussians_in_the_world(result, expected, scene, tmp_path, scale):
    set_native(add_horse(result, scene, match_scene=True), HAS_NATIVE)
    placed = part("armature").matrix_world = Matrix.LocRotScale((1, 2, 3), Quaternion((1, 0, 1), 1), scale)
    before, linear = (contents(), scene.frame_current), np.array(placed.to_3x3())
    centres, covariances, colours = read_ply(*export(scene, tmp_path / "horse.ply", [7]))
    true_centres, true_covariances = gaussians(result, expected, expected["vertices"][6])
    np.testing.assert_allclose(centres, true_centres @ linear.T + (1, 2, 3), atol=1e-4)
    np.testing.assert_allclose(covariances, linear @ true_covariances @ linear.T, atol=2e-5)
    np.testing.assert_allclose(colours, result.avatar.splat_colours, atol=1e-4)
    assert (contents(), scene.frame_current) == before and names(tmp_path) == ["horse.ply"]


def test_all_horses_go_into_one_file_and_relit_ones_give_their_albedo(result, sunny, scene, tmp_path):
    add_horse(replace(result, avatar=None), scene)
    add_horse(result, scene)
    set_relit(relit := add_horse(sunny, scene), True)
    _, _, both = read_ply(*export(scene, tmp_path / "both.ply"))
    _, _, one = read_ply(*export(scene, tmp_path / "one.ply", horses=[relit]))
    np.testing.assert_allclose(one[:, :3], sunny.avatar.splat_albedos, atol=1e-4)
    np.testing.assert_allclose(both, np.vstack([result.avatar.splat_colours, one]), atol=1e-4)


@pytest.mark.skipif(not HAS_NATIVE, reason="needs Blender 5.3")
def test_blenders_importer_puts_the_splats_back(result, expected, scene, tmp_path):
    add_horse(result, scene)
    (path,) = export(scene, tmp_path / "horse.ply")
    bpy.ops.wm.ply_import(filepath=str(path), forward_axis="Z", up_axis="NEGATIVE_Y")
    cloud, placed = bpy.context.object.data, np.array(bpy.context.object.matrix_world)[:3, :3]
    centres, covariances = gaussians(result, expected, expected["vertices"][0])
    positions, scales = (np.array([item.vector for item in cloud.attributes[n].data]) for n in ("position", "scale"))
    rotations = np.array([Quaternion(item.value).to_matrix() for item in cloud.attributes["rotation"].data])
    axes = placed @ rotations * scales[:, None]
    assert cloud.type == "GAUSSIAN_SPLAT"
    np.testing.assert_allclose(positions @ placed.T, centres, atol=1e-4)
    np.testing.assert_allclose(axes @ axes.transpose(0, 2, 1), covariances, atol=2e-5)
    opacities = [item.vector[3] for item in cloud.attributes["radiance:base"].data]
    np.testing.assert_allclose(opacities, result.avatar.splat_colours[:, 3], atol=1e-4)


def test_a_saved_scenes_frames_count_from_the_videos_start(blend, result, expected, tmp_path):
    assert export_file(blend, tmp_path / "one.ply", slice(5, 6)) == [tmp_path / "one.ply"]
    centres, _ = gaussians(result, expected, expected["vertices"][2])
    np.testing.assert_allclose(read_ply(tmp_path / "one.ply")[0], centres, atol=1e-4)
    export_file(blend, tmp_path / "a.b.PLY", slice(None, 6, 2))
    export_file(blend, tmp_path / "new" / "end.ply", slice(-2, None))
    assert names(tmp_path) == ["a.b.PLY", "new", "one.ply"]
    assert names(tmp_path / "new") == ["end_0014.ply", "end_0015.ply"]


@pytest.mark.parametrize(
    ("name", "frames", "message"),
    [
        ("horse.obj", None, r"horse\.obj is of no format.* \.ply"),
        ("horse.ply", slice(15, 20), "no frames in 15:20. Choose a range within 3:15"),
        ("horse.ply", slice(0, 3), "no frames in 0:3"),
        ("horse.ply", slice(0, 9, 0), "need a step of 1 or more"),
        ("mine.ply", slice(3, 9), r"mine_0005\.ply exists already"),
        ("mine_0005.ply/horse.ply", None, r"horse\.ply cannot be written"),
    ],
)
def test_a_refusal_writes_nothing(blend, tmp_path, name, frames, message):
    (tmp_path / "mine_0005.ply").write_text("mine")
    with pytest.raises(HoofprintError, match=message):
        export_file(blend, tmp_path / name, frames)
    assert names(tmp_path) == ["mine_0005.ply"] and (tmp_path / "mine_0005.ply").read_text() == "mine"


def test_a_scene_without_splats_is_refused(result, scene, tmp_path):
    with pytest.raises(HoofprintError, match="has no horse"):
        export(scene, tmp_path / "new" / "horse.ply")
    add_horse(replace(result, avatar=None), scene)
    with pytest.raises(HoofprintError, match="has no splats"):
        export(scene, tmp_path / "new" / "horse.ply")
    assert not names(tmp_path)


def test_a_missing_or_damaged_scene_is_refused(tmp_path):
    with pytest.raises(HoofprintError, match=r"horse\.blend is not a file"):
        export_file(tmp_path / "horse.blend", tmp_path / "horse.ply")
    (tmp_path / "horse.blend").write_text("hay")
    with pytest.raises(HoofprintError, match=r"horse\.blend is damaged"):
        export_file(tmp_path / "horse.blend", tmp_path / "horse.ply")


def test_a_disk_that_fills_leaves_the_earlier_sequence(blend, tmp_path, monkeypatch):
    def write_bytes(path, content, write=Path.write_bytes):
        write(path, b"half")
        if len(names(tmp_path)) == 4:
            raise OSError(errno.ENOSPC, "No space left on device")

    earlier = {path: path.read_bytes() for path in export_file(blend, tmp_path / "horse.ply", slice(3, 5))}
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    with pytest.raises(HoofprintError, match="No space left"):
        export_file(blend, tmp_path / "horse.ply", slice(3, 5), overwrite=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier
