import json

import bpy
import numpy as np
import pytest
from rigs import bone_poses, make_rig
from test_retarget import FRAMES, source, trot_blend  # noqa: F401

from hoofprint.core.errors import HoofprintError
from hoofprint.scene.keys import Keys
from hoofprint.scene.retarget.bake import retarget
from hoofprint.scene.retarget.bone_map import load_map, save_map
from hoofprint.scene.retarget.guess import guess_map
from hoofprint.scene.retarget.rig_files import load_rig
from hoofprint.scene.retarget.saved import Request, retarget_file
from hoofprint.scene.takes import actions_of
from hoofprint.scene.timing import set_rate

# ruff: noqa: F811


def travel(rig, bone):
    """Metres and seconds."""
    render, (first, last) = bpy.context.scene.render, np.round(rig.animation_data.action.frame_range)
    ends = bone_poses(rig, [bone], [first, last])[:, 0, :3, 3]
    return np.linalg.norm(ends[1] - ends[0]), (last - first) * render.fps_base / render.fps


def write_rig(path):
    if path.suffix == ".blend":
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    else:
        (bpy.ops.export_scene.fbx if path.suffix == ".fbx" else bpy.ops.export_scene.gltf)(filepath=str(path))
    return str(path)


@pytest.mark.parametrize(("given", "wanted"), [(".glb", ".fbx"), (".fbx", ".blend"), (".blend", ".glb")])
def test_rigs_are_read_and_written_in_each_format(source, trot_blend, tmp_path, given, wanted):
    fps, stranger = bpy.context.scene.render.fps / bpy.context.scene.render.fps_base, make_rig(extras=True)
    retarget(source, stranger.rig)
    root, expected = stranger.names["root"], travel(stranger.rig, stranger.names["root"])
    bpy.ops.wm.read_homefile(use_empty=True)
    set_rate(bpy.context.scene, 60)
    Keys(rig := make_rig(extras=True).rig).add(rig.pose.bones[root], "location", np.array([1, 9]), np.eye(3)[:2])
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Gate", bpy.data.armatures.new("Gate")))
    output, preset = tmp_path / f"Pferd é{wanted}", tmp_path / "map.json"
    request = Request(write_rig(tmp_path / f"rig{given}"), save_map=preset)
    assert retarget_file(trot_blend, output, request) == ([output, preset], [])
    assert load_map(preset)["LB_hoof"] == stranger.names["LB_hoof"]
    with pytest.raises(HoofprintError, match="--overwrite"):
        retarget_file(trot_blend, output, request)
    bpy.ops.wm.read_homefile(use_empty=True)
    set_rate(bpy.context.scene, fps)
    if wanted == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(output))
        assert bpy.data.objects["Horse"]["hoofprint_role"] and len(actions_of(bpy.data.objects["Stranger"])) == 2
    rig = bpy.data.objects["Stranger"] if wanted == ".blend" else load_rig(output)[0]
    assert travel(rig, root) == pytest.approx(expected, rel=0.02)


def test_rigify_goes_out_as_its_deforming_bones_at_their_rest(trot_blend, tmp_path):
    retarget_file(trot_blend, output := tmp_path / "out.fbx", Request("rigify"))
    bpy.ops.wm.read_homefile(use_empty=True)
    rig, _ = load_rig(output)
    assert {bone.name[:4] for bone in rig.data.bones} == {"root", "DEF-"} and travel(rig, "root")[0] > 1
    hooves = [bone.head_local for bone in rig.data.bones if "f_hoof" in bone.name]
    assert np.allclose(np.abs(hooves), [0.164, 0.572, 0.094], atol=0.01)


def test_in_reverse_an_action_at_another_rate_keeps_its_duration(source, trot_blend, tmp_path):
    stranger, render = make_rig(), bpy.context.scene.render
    name, fps = retarget(source, stranger.rig).action.name, render.fps / render.fps_base
    bpy.data.batch_remove([source.animation_data.action, *source.children, source])
    set_rate(bpy.context.scene, 2 * fps)
    rig, output = write_rig(tmp_path / "rig.blend"), tmp_path / "out.blend"
    with pytest.raises(HoofprintError, match=f"no action called Gallop. Choose with --action: {name}"):
        retarget_file(trot_blend, output, Request(rig, reverse=True, action="Gallop"))
    assert not output.exists()
    retarget_file(trot_blend, tmp_path / "out.glb", Request(rig, reverse=True, action=name))
    assert f"{name} on Horse".encode() in (tmp_path / "out.glb").read_bytes()
    retarget_file(trot_blend, output, Request(rig, reverse=True, action=name))
    bpy.ops.wm.open_mainfile(filepath=str(output))
    horse = bpy.data.objects["Horse"]
    assert len(actions_of(horse)) == 2 and "Stranger" not in bpy.data.objects
    assert np.ptp(horse.animation_data.action.frame_range) == pytest.approx((len(FRAMES) - 1) / 2, abs=1.5)


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".blend", ".obj"])
def test_a_damaged_rig_is_named(trot_blend, tmp_path, suffix):
    (rig := tmp_path / f"rig{suffix}").write_text("hay")
    with pytest.raises(HoofprintError, match=f"rig{suffix}"):
        retarget_file(trot_blend, tmp_path / "out.blend", Request(str(rig)))
    assert list(tmp_path.iterdir()) == [rig]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "version 2"), ({"bones": {"wing": "a"}}, "names wing"), ({"bones": {"hips": 3}}, "3 for hips")],
)
def test_a_bad_preset_is_refused(tmp_path, change, message):
    save_map({"hips": "Hüfte"}, path := tmp_path / "map.json")
    assert load_map(path) == {"hips": "Hüfte"}
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(HoofprintError, match=message):
        load_map(path)


def test_the_buttons_guess_edit_save_load_and_retarget(installed, source, tmp_path):
    options, rig, preset = bpy.context.scene.hoofprint_retarget, make_rig().rig, str(tmp_path / "map.json")
    options.rig = rig
    assert rig.hoofprint_bones["head"].bone == guess_map(rig)["head"]
    rig.hoofprint_bones["tail"].bone = rig.hoofprint_bones["tail_tip"].bone = ""
    bpy.ops.hoofprint.save_map(filepath=preset)
    rig.hoofprint_bones["head"].bone = "skull"
    with pytest.raises(RuntimeError, match="no bone skull"):
        bpy.ops.hoofprint.retarget()
    bpy.ops.hoofprint.guess_map()
    assert rig.hoofprint_bones["tail"].bone
    bpy.ops.hoofprint.load_map(filepath=preset)
    bpy.ops.hoofprint.retarget()
    keyed = rig.animation_data.action.layers[0].strips[0].channelbags[0].groups
    assert guess_map(rig)["head"] in keyed and guess_map(rig)["tail"] not in keyed
    options.action = rig.animation_data.action
    bpy.ops.hoofprint.retarget(reverse=True)
    assert len(actions_of(source)) == 2
    bpy.ops.hoofprint.add_rigify_horse()
    assert options.rig.hoofprint_bones["LF_hoof"].bone == "ORG-f_hoof.L"


def test_mesh2motion_s_horse_is_mapped_with_any_names(scene, real_data):
    rig, _ = load_rig(real_data / "models" / "mesh2motion-horse.glb")
    names = {f"b{number}": bone.name for number, bone in enumerate(rig.data.bones)}
    for new, old in names.items():
        rig.data.bones[old].name = new
    found = {part: names[bone] for part, bone in guess_map(rig).items()}
    assert [found[part] for part in ("root", "head", "LF_upper", "RF_hoof", "LB_upper", "RB_hoof")] == [
        *("root", "head", "front_humerus_l", "front_leg_foot_r", "back_leg_upper_l", "back_leg_toe_r")
    ]
