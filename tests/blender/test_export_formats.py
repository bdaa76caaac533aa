"""The animated horse, exported and read back with Blender's default import settings."""

import json
import os
import subprocess
from dataclasses import replace

import bpy
import numpy as np
import pytest
from animated import at_rate, keys, played, rig, rows_of, turning, unevenly_timed, with_motion, with_muscle
from looking import contents, curves

from hoofprint.benchmarks.exports import body, figures, points_at, read_back
from hoofprint.core.body.skeleton import JOINT_NAMES
from hoofprint.core.errors import HoofprintError
from hoofprint.core.result_file import save_result
from hoofprint.scene import actions
from hoofprint.scene.build import add_horse, save_scene
from hoofprint.scene.coat import BAY
from hoofprint.scene.export import Choices, export, export_file
from hoofprint.scene.takes import add_take

VALIDATE = """require(process.argv[1]).validateBytes(new Uint8Array(require("fs").readFileSync(process.argv[2])))
    .then(report => console.log(JSON.stringify(report.issues)))"""


@pytest.fixture(scope="module")
def coated(trot, result):
    """Its first 20 frames, with a texture, of which the third to the fifth were not seen."""
    short = replace(rows_of(trot, slice(20)), avatar=result.avatar)
    return with_motion(short, confidence=np.float32(~np.isin(np.arange(20), (2, 3, 4))))


def document(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])


def state(scene):
    bone, active = rig().pose.bones["Head"], bpy.context.object
    return contents(), keys(), scene.frame_current, scene.render.fps, active.mode, bone.rotation_quaternion[:]


@pytest.mark.parametrize("suffix", [".glb", ".gltf", ".fbx", ".bvh", ".usd", ".usdz", ".abc", ".blend"])
def test_each_format_keeps_the_motion_and_leaves_the_scene_alone(coated, scene, tmp_path, suffix):
    add_horse(coated, scene, start_frame=11)
    rig().location, rig().rotation_euler.z, rig().scale = (1, 2, 0), 1, (0.5, 0.5, 0.5)
    joints = suffix == ".bvh"
    truth, heads, middle = figures(11, 30, 24, joints), points_at(30, True), points_at(20, joints)
    bpy.context.view_layer.objects.active = rig()
    bpy.ops.object.mode_set(mode="POSE")
    rig().pose.bones["Head"].rotation_quaternion = 0, 1, 0, 0
    before = state(scene)
    path, *beside = export(scene, tmp_path / "Pferd [1]" / f"馬 é.take.2{suffix}")
    assert state(scene) == before and bpy.context.scene == scene
    assert sorted(path.parent.iterdir()) == sorted([path, *beside]) and bool(beside) == (
        suffix in (".bvh", ".usd", ".abc")
    )
    first, last, fps = read_back(path.parent.rename(tmp_path / "moved") / path.name)
    np.testing.assert_allclose(figures(first, last, fps, joints), truth, rtol=1e-3)
    np.testing.assert_allclose(np.ptp(points_at(first + 9, joints), axis=0), np.ptp(middle, axis=0), atol=5e-3)
    if suffix != ".abc":
        np.testing.assert_allclose(points_at(last, True), heads, atol=1e-3)
    if suffix not in (".bvh", ".abc"):
        (image,) = {node.image for node in body().active_material.node_tree.nodes if node.type == "TEX_IMAGE"}
        np.testing.assert_allclose(255 * np.array(image.pixels[:3]), coated.avatar.texture[-1, 0], atol=1)
    flags = json.dumps({"horse": [[round(2 / 24, 4), round(4 / 24, 4)]]})
    if suffix in (".bvh", ".abc"):  # Blender reads neither
        assert any(flags.encode() in file.read_bytes() for file in (tmp_path / "moved").iterdir())
    else:
        assert body()["hoofprint_unseen"] == flags


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_game_formats_have_root_motion_deform_bones_four_weights_and_every_take(coated, scene, tmp_path, suffix):
    horse = add_horse(coated, scene, start_frame=11)
    bones, (start, end) = rig().data.bones.keys(), played([11, 30], ["Root"], "head")[:, 0]
    add_take(horse, at_rate(rows_of(coated, slice(13)), 12), "amble")
    actions.add_ik(horse).name = "zippy"
    for curve in curves(rig()):
        if curve.data_path.endswith('HoofIK"].location') and curve.array_index == 2:
            curve.keyframe_points[-1].co.y += 0.1
    posed = played([30], bones, "head")[0]
    _, last, _ = read_back(*export(scene, tmp_path / f"horse{suffix}"))
    assert set(rig().data.bones.keys()) == set(bones) and rig().animation_data.action.name.endswith("zippy")
    assert {each.name for each in bpy.context.scene.objects} - {"Icosphere"} == {"Horse", "Horse Mesh"}
    lengths = {action.name.rpartition("|")[2]: np.ptp(action.frame_range[:]) for action in bpy.data.actions}
    assert lengths == pytest.approx({"zippy": 19, "horse": 19, "amble": 24}, abs=1e-3)
    np.testing.assert_allclose(played([last], bones, "head")[0], posed, atol=1e-3)
    np.testing.assert_allclose(played([last - 19, last], ["Root"], "head")[:, 0], [start, end], atol=1e-3)
    np.testing.assert_allclose((rig().matrix_world @ rig().pose.bones["Root"].matrix).to_scale(), 1, atol=1e-4)
    np.testing.assert_allclose(rig().matrix_world.translation, 0, atol=1e-6)
    weights = [[member.weight for member in vertex.groups if member.weight] for vertex in body().data.vertices]
    assert max(map(len, weights)) == 4
    np.testing.assert_allclose([sum(each) for each in weights], 1, atol=1e-4)


@pytest.mark.skipif("HOOFPRINT_GLTF_VALIDATOR" not in os.environ, reason="needs Node, and the validator of .ci/run")
@pytest.mark.parametrize("name", ["coated.glb", "plain.gltf"])
def test_khronos_validator_finds_no_fault(coated, scene, tmp_path, name):
    result = coated if name == "coated.glb" else with_muscle(replace(coated, avatar=None))
    actions.make_in_place(add_horse(at_rate(result, 30000 / 1001), scene))
    (path,) = export(scene, tmp_path / name)
    command = ["node", "-e", VALIDATE, os.environ["HOOFPRINT_GLTF_VALIDATOR"], path]
    issues = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert issues["numErrors"] == issues["numWarnings"] == 0, issues["messages"]


@pytest.mark.parametrize(
    ("fps", "suffix"), [(25, ".usd"), (30000 / 1001, ".glb"), (30000 / 1001, ".fbx"), (60, ".bvh"), (120, ".glb")]
)
def test_a_clip_keeps_its_duration_in_a_scene_of_another_rate_and_in_exports(coated, scene, tmp_path, fps, suffix):
    add_horse(at_rate(coated, fps), scene)
    assert np.ptp(rig().animation_data.action.frame_range[:]) / 24 == pytest.approx(19 / fps, rel=1e-4)
    (path, *_) = export(scene, tmp_path / f"horse{suffix}")
    assert (scene.render.fps, scene.render.fps_base) == (24, 1)
    first, last, rate = read_back(path)
    assert (last - first) / rate == pytest.approx(
        19 / fps, rel=2e-3 if suffix == ".fbx" else 1e-4
    )  # it reads 29.97 as 30
    assert suffix != ".glb" or first == 0


@pytest.mark.parametrize("match_scene", [False, True])
def test_uneven_footage_is_exported_at_its_true_times(trot, scene, tmp_path, match_scene):
    add_horse(unevenly_timed(trot), scene, match_scene=match_scene)
    first, last, _ = read_back(*export(scene, tmp_path / "horse.bvh", choices=Choices(fps=24)))
    positions = played(range(int(first), int(last) + 1), ["Pelvis"], "head")[:, 0]
    np.testing.assert_allclose(positions, trot.motion.pelvis_positions, atol=0.03)


def test_a_scene_in_centimetres_is_exported_in_metres(coated, scene, tmp_path):
    add_horse(coated, scene)
    heads = points_at(20, True)
    scene.unit_settings.scale_length, rig().scale = 0.01, (100, 100, 100)
    _, last, _ = read_back(*export(scene, tmp_path / "horse.fbx"))
    np.testing.assert_allclose(points_at(last, True), heads, atol=1e-3)


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".usd", ".abc"])
def test_the_camera_comes_on_request(coated, scene, tmp_path, suffix):
    add_horse(coated, scene, match_scene=True)
    scene.frame_set(15)
    placed, lens = np.array(scene.camera.matrix_world), scene.camera.data.angle_x
    _, last, _ = read_back(export(scene, tmp_path / f"horse{suffix}", range(6, 16), choices=Choices(camera=True))[0])
    bpy.context.scene.frame_set(round(last))
    (camera,) = [each for each in bpy.context.scene.objects if each.type == "CAMERA"]
    np.testing.assert_allclose(camera.matrix_world, placed, atol=1e-3)
    assert suffix == ".glb" or camera.data.angle_x == pytest.approx(lens, rel=1e-3)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_each_take_has_its_muscles(trot, scene, tmp_path, suffix):
    actions.make_loop(add_horse(with_muscle(trot), scene))
    read_back(*export(scene, tmp_path / f"horse{suffix}"))
    spans = [
        np.ptp([key.co.y for key in curve.keyframe_points])
        for action in bpy.data.actions
        for bag in action.layers[0].strips[0].channelbags
        for curve in bag.fcurves
        if curve.data_path.endswith(".value")
    ]
    assert len(spans) == 2 and min(spans) < 0.1 and max(spans) == pytest.approx(1)


def test_a_saved_scene_gives_loops_in_place_with_more_takes(trot, tmp_path):
    save_scene(turning(trot, 90), blend := tmp_path / "scene.blend")
    save_result(replace(trot, footage=replace(trot.footage, path="again.mp4")), take := tmp_path / "a.hoofprint.npz")
    choices = Choices(in_place=True, loop=True, fps=48)
    (path,) = export_file(blend, tmp_path / "horse.glb", choices=choices, takes=[take])
    assert [animation["name"] for animation in document(path)["animations"]] == ["horse", "again"]
    first, last, _ = read_back(path)
    poses = played(np.linspace(first, last, 5), ["Root", *JOINT_NAMES], "head")
    assert last - first == pytest.approx(17) and np.abs(poses[:, 0]).max() < 1e-5 and np.ptp(poses, axis=0).max() > 0.5
    np.testing.assert_allclose(poses[0], poses[-1], atol=1e-4)


def test_a_blend_file_can_have_ik_and_thinned_keys(coated, scene, tmp_path):
    add_horse(coated, scene)
    before, count = played(range(1, 21)), len(keys()['pose.bones["Spine"].rotation_quaternion', 0])
    read_back(*export(scene, tmp_path / "horse.blend", choices=Choices(ik=True, thin_mm=10)))
    np.testing.assert_allclose(played(range(1, 21)), before, atol=0.02)
    assert rig().pose.bones["LFLeg4"].constraints[0].influence == 1
    assert len(keys()['pose.bones["Spine"].rotation_quaternion', 0]) < count / 2


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".usd"])
def test_a_photo_without_an_avatar_keeps_its_pose_and_plain_coat(trot, scene, tmp_path, suffix):
    add_horse(rows_of(trot, slice(1)), scene)
    pose = points_at(1, False)
    read_back(*export(scene, tmp_path / f"horse{suffix}"))
    np.testing.assert_allclose(np.ptp(points_at(1, False), axis=0), np.ptp(pose, axis=0), atol=5e-3)
    if suffix != ".glb":  # which keeps the vertices' colours
        (surface,) = [node for node in body().material_slots[0].material.node_tree.nodes if "BSDF" in node.type]
        np.testing.assert_allclose(surface.inputs["Base Color"].default_value, BAY, atol=1e-3)


def test_a_refusal_leaves_files_and_scene_as_they_were(coated, scene, tmp_path):
    add_horse(rows_of(coated, slice(8)), scene)
    (tmp_path / "horse_usd_Horse_Coat.png").write_text("mine")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    before = contents(), {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name, options, message in (
        ("horse.usd", {}, r"Coat\.png exists already"),
        ("scene.blend", {"overwrite": True}, "is the scene itself"),
        ("new/horse.glb", {"choices": Choices(loop=True)}, "no whole stride"),
        ("horse.glb", {"choices": Choices(fps=0)}, "cannot have 0 frames a second"),
        ("horse.glb", {"choices": Choices(action="gallop")}, "no action called gallop. Choose from: horse"),
        ("horse.glb", {"choices": Choices(ik=True)}, r"Write a \.blend"),
        ("horse.bvh", {"choices": Choices(camera=True)}, "cannot have --camera"),
        ("horse.ply", {"choices": Choices(in_place=True)}, "as the scene plays them"),
        ("horse.fbx", {"frames": range(1, 8, 2)}, "cannot skip frames"),
        ("horse.fbx", {"frames": range(50, 60)}, "no keys in the chosen frames"),
    ):
        with pytest.raises(HoofprintError, match=message):
            export(scene, tmp_path / name, **options)
        assert (contents(), {path: path.read_bytes() for path in tmp_path.iterdir()}) == before
    add_horse(coated, scene)
    with pytest.raises(HoofprintError, match="several horses"):
        export(scene, tmp_path / "horse.glb")


def test_the_buttons_derive_switch_and_export(api, trot, scene, tmp_path):
    add_horse(trot, scene)
    for name in ("add_ik", "lock_hooves", "resample", "in_place", "make_loop", "travelling", "thin_keys", "fit_range"):
        assert getattr(bpy.ops.hoofprint, name)() == {"FINISHED"}
    assert (scene.frame_start, scene.frame_end) == (1, 17)
    with pytest.raises(RuntimeError, match="is a loop already"):
        bpy.ops.hoofprint.make_loop()
    bpy.ops.hoofprint.remove_ik()
    bpy.ops.hoofprint.play_action(action="horse IK")
    bpy.ops.hoofprint.export(filepath=str(path := tmp_path / "horse.glb"), all_actions=False)
    assert [animation["name"] for animation in document(path)["animations"]] == ["horse IK"]
    with pytest.raises(RuntimeError, match="exists already.* with Overwrite"):
        bpy.ops.hoofprint.export(filepath=str(path))
