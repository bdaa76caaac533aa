import runpy
from dataclasses import replace

import bpy
import numpy as np
from looking import curves, part, render, vertices

from hoofprint.core.body.skeleton import JOINT_NAMES, PARENTS, PUBLIC_LANDMARKS
from hoofprint.scene.build import add_horse


def test_the_armature_poses_the_mesh_as_core_does(result, expected, scene):
    add_horse(result, scene, match_scene=True)
    for row, posed in enumerate(expected["vertices"]):
        assert np.abs(vertices("mesh", row + 1) - posed).max() < 1e-4


def test_the_bones_are_varens_under_one_root(result, scene):
    add_horse(result, scene)
    bones = part("armature").data.bones
    assert {bone.name: bone.parent and bone.parent.name for bone in bones} == {
        "Root": None,
        **{
            name: JOINT_NAMES[parent] if parent >= 0 else "Root"
            for name, parent in zip(JOINT_NAMES, PARENTS, strict=True)
        },
    }
    for name, joint in zip(JOINT_NAMES, result.horse.joints, strict=True):
        np.testing.assert_allclose(bones[name].head_local, joint, atol=1e-6)
        assert 0.02 < bones[name].length < 0.8
        assert bones[name].matrix_local.col[0].y > 0.9, f"{name}'s X axis should point to the horse's left"


def test_a_joint_on_top_of_its_parent_keeps_both_bones(result, scene):
    joints = result.horse.joints.copy()
    joints[1] = joints[0]
    add_horse(replace(result, horse=replace(result.horse, joints=joints)), scene)
    bones = part("armature").data.bones
    assert len(bones) == 39
    np.testing.assert_allclose(bones["Spine"].head_local, joints[0], atol=1e-6)


def test_the_root_carries_the_travel_on_the_floor(result, scene):
    add_horse(result, scene, match_scene=True)
    scene.frame_set(scene.frame_end)
    np.testing.assert_allclose(part("armature").pose.bones["Root"].head, [3, 1, 0], atol=1e-5)


def test_no_bone_turns_the_long_way(result, scene):
    flipped = result.motion.quats_parent_joint.copy()
    flipped[::2] *= -1
    add_horse(replace(result, motion=replace(result.motion, quats_parent_joint=flipped)), scene)
    keys = [[key.co.y for key in c.keyframe_points] for c in curves(part("armature")) if "quaternion" in c.data_path]
    quats = np.reshape(keys, (38, 4, -1))
    assert (quats[..., 1:] * quats[..., :-1]).sum(1).min() > 0


def test_the_mesh_is_smooth_and_has_uvs_and_landmarks(result, scene):
    add_horse(result, scene)
    body = part("mesh")
    assert not body.data.validate()
    assert all(face.use_smooth for face in body.data.polygons)
    uvs = [corner.vector[:] for corner in body.data.uv_layers.active.uv]
    np.testing.assert_allclose(uvs, result.horse.face_uvs.reshape(-1, 2))
    assert set(body["landmarks"].keys()) == set(PUBLIC_LANDMARKS)
    assert [list(body["landmarks"][name]) for name in PUBLIC_LANDMARKS] == result.horse.landmark_vertices.tolist()


def test_the_texture_is_packed_the_right_way_up(result, scene, tmp_path):
    add_horse(result, scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "horse.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "horse.blend"))
    (image,) = [n.image for n in part("mesh").active_material.node_tree.nodes if n.type == "TEX_IMAGE"]
    assert image.colorspace_settings.name == "sRGB"
    stored = np.reshape(image.pixels[:], (16, 16, 4))[::-1, :, :3]
    np.testing.assert_array_equal((stored * 255).round(), result.avatar.texture)


def test_without_an_avatar_the_mesh_renders_in_a_plain_coat(result, scene, tmp_path):
    bpy.data.objects.remove(scene.objects["Cube"])
    horse = add_horse(replace(result, avatar=None), scene, match_scene=True)
    assert sorted(o.type for o in horse.objects) == ["ARMATURE", "CAMERA", "MESH"]
    scene.render.film_transparent = True
    picture = render(tmp_path, "CYCLES", 4)
    red, green, blue, _ = picture[picture[..., 3] > 0.99].mean(0)
    assert red > 1.5 * green > 1.5 * blue > 0


def test_the_bones_have_shapes_and_side_colours_and_the_hair_is_hidden(trot, scene, repository):
    palette = runpy.run_path(repository / "core" / "overlay" / "palette.py")  # its package needs torch
    add_horse(trot, scene)
    rig = part("armature")
    shown = [bone for bone in rig.pose.bones if all(each.is_visible for each in bone.bone.collections)]
    assert {bone.name for bone in shown} == {"Root", *JOINT_NAMES}
    for bone in shown:
        assert bone.custom_shape.data.edges and not bone.custom_shape.data.polygons, "a face would hide the horse"
        assert not bone.custom_shape.users_scene
    for name, side in (("LFLeg2", "LEFT"), ("LEar", "LEFT"), ("RScapula", "RIGHT"), ("RBToe", "RIGHT")):
        np.testing.assert_allclose(255 * np.array(rig.data.bones[name].color.custom.normal), palette[side], atol=2)
    assert rig.data.bones["Root"].color.custom.normal == rig.data.bones["Spine"].color.custom.normal
    assert len(rig.data.collections["Legs"].bones) == 22
