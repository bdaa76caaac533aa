from dataclasses import replace

import bpy
import numpy as np
import pytest
from looking import EEVEE, contents, gaussians, part, pixels, read_ply, render, vertices
from mathutils import Matrix

from hoofprint.core.errors import HoofprintError
from hoofprint.scene.build import add_horse
from hoofprint.scene.export import export
from hoofprint.scene.roles import Role, show
from hoofprint.scene.splats import HAS_NATIVE, is_native, is_relit, is_switchable, set_native, set_relit

NATIVE = pytest.param(True, marks=pytest.mark.skipif(not HAS_NATIVE, reason="needs Blender 5.3"), id="native")


def depths(points):
    return -(np.c_[points, np.ones(len(points))] @ np.array(bpy.context.scene.camera.matrix_world.inverted())[2])


def plain_render(centres, covariances, colours, scene):
    """3D Gaussian splatting, one splat at a time from the back."""
    width, height = scene.render.resolution_x, scene.render.resolution_y
    grid = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1) + 0.5
    means = pixels(centres, scene.camera)
    jacobians = np.stack([(pixels(centres + step, scene.camera) - means) / 0.01 for step in np.eye(3) * 0.01], axis=-1)
    precisions = np.linalg.inv(jacobians @ covariances @ jacobians.transpose(0, 2, 1))
    picture = np.zeros((height, width, 4))
    for splat in np.argsort(-depths(centres)):
        apart = grid - means[splat]
        alpha = colours[splat, 3] * np.exp(-0.5 * (apart @ precisions[splat] * apart).sum(-1, keepdims=True))
        picture += alpha * (np.r_[colours[splat, :3], 1] - picture)
    return picture


def assert_splats_sit_on_the_mesh(result, expected, frame):
    centres, _ = gaussians(result, expected, vertices("mesh", frame))
    far_first = np.argsort(-depths(centres))
    quads = vertices("splats", frame).reshape(-1, 4, 3).mean(1)
    distances = np.linalg.norm(quads[:, None] - centres[far_first], axis=2)
    assert distances.min(0).max() < 1e-4
    assert np.abs(distances.argmin(1) - np.arange(len(quads))).max() <= 2  # near ties may swap


def test_splats_follow_the_keys_and_any_edit_of_the_armature(result, expected, scene):
    add_horse(result, scene, match_scene=True)
    assert_splats_sit_on_the_mesh(result, expected, 7)
    armature = part("armature")
    armature.animation_data_clear()
    armature.location, armature.rotation_euler.z = (1, 2, 0.5), 1.0
    armature.pose.bones["Neck"].rotation_quaternion = (0.9, 0.4, 0, 0.1)
    assert np.abs(vertices("mesh", 7) - expected["vertices"][6]).max() > 1
    assert_splats_sit_on_the_mesh(result, expected, 7)


def test_splats_grow_with_a_scaled_bone(result, scene, tmp_path):
    def sizes(name):
        return np.trace(read_ply(*export(scene, tmp_path / name))[1], axis1=1, axis2=2) ** 0.5

    add_horse(result, scene)
    part("armature").animation_data_clear()
    before = sizes("before.ply")
    part("armature").pose.bones["Head"].scale = 3, 3, 3
    growth, forward = (
        sizes("after.ply") / before,
        result.horse.vertices[result.horse.faces[result.avatar.splat_faces, 0], 0],
    )
    assert 2.2 < np.median(growth[forward > forward.max() - 0.2]) < 3
    np.testing.assert_allclose(growth[forward < 0], 1, atol=1e-4)


def frame_the_horse(scene, side):
    bpy.data.objects.remove(scene.objects["Cube"])
    scene.frame_set(1)
    scene.camera.data.lens, scene.camera.data.shift_y, scene.camera.data.ortho_scale = 130, 0.15, 3
    scene.render.resolution_x, scene.render.resolution_y, scene.render.film_transparent = side, side, True
    scene.cycles.filter_width = scene.render.filter_size = 0.01


@pytest.mark.parametrize(
    ("engine", "samples", "lens", "native", "lowest_psnr"),
    [
        ("CYCLES", 1, "PERSP", False, 40),
        ("CYCLES", 1, "ORTHO", False, 40),
        (EEVEE, 1, "PERSP", False, 36),
        pytest.param("CYCLES", 32, "PERSP", True, 27, marks=NATIVE.marks),
    ],
)
def test_splats_render_as_gaussians(result, expected, scene, tmp_path, engine, samples, lens, native, lowest_psnr):
    """In the user's scene, through its own camera, and with no render setting changed by hand."""
    set_native(add_horse(result, scene), native)
    frame_the_horse(scene, 64)
    scene.camera.data.type = lens
    truth = plain_render(*gaussians(result, expected, expected["vertices"][0]), result.avatar.splat_colours, scene)
    assert truth[..., 3].mean() > 0.15
    assert -10 * np.log10(np.mean((render(tmp_path, engine, samples) - truth) ** 2)) > lowest_psnr


@pytest.mark.parametrize("row", [0, 4, 9])
def test_the_filmed_light_is_that_of_core_and_turns_with_the_armature(sunny, expected, scene, tmp_path, row):
    add_horse(sunny, scene, match_scene=True)
    turntable = bpy.data.objects.new("Turntable", None)
    part("armature").parent = scene.camera.parent = turntable
    turntable.matrix_world = Matrix.Translation((3, 1, 2)) @ Matrix.Rotation(2, 4, (1, 1, 0))
    _, _, colours = read_ply(*export(scene, tmp_path / "horse.ply", [row + 1]))
    errors = np.abs(colours[:, :3] - expected["sunny_colours"][row]).max(axis=1)
    assert np.abs(colours - sunny.avatar.splat_colours).mean() > 0.05
    assert np.mean(errors < 1e-3) > 0.995  # a shadow ray that grazes an edge may go either way


@pytest.mark.parametrize("native", [pytest.param(False, id="quads"), NATIVE])
def test_relit_splats_are_as_bright_as_the_mesh_under_a_lamp_from_above(sunny, scene, tmp_path, native):
    albedo = np.full((4, 4, 3), (188, 137, 89), np.uint8)
    fine = replace(sunny.avatar, texture=albedo, splat_scales=sunny.avatar.splat_scales * [0.7, 1, 0.3])
    horse = add_horse(replace(sunny, avatar=fine), scene)
    frame_the_horse(scene, 48)
    lamp = scene.objects["Light"]
    lamp.data.type, lamp.rotation_euler = "SUN", (0, 0, 0)
    lamp.data.energy = 3
    set_native(horse, native)
    set_relit(horse, True)
    splats = render(tmp_path, "CYCLES", 8)
    show(horse, render=Role.MESH)
    mesh = render(tmp_path, "CYCLES", 8)
    both = (splats[..., 3] > 0.99) & (mesh[..., 3] > 0.99)
    np.testing.assert_allclose(splats[both].mean(0), mesh[both].mean(0), rtol=0.2)
    assert np.corrcoef(splats[both][:, 0], mesh[both][:, 0])[0, 1] > 0.7


def test_quads_cast_a_shadow_under_a_lamp_from_the_side(result, scene, tmp_path):
    def brightness(shown):
        show(horse, render=shown)
        return render(tmp_path, "CYCLES", 2)[..., 0].mean()

    horse = add_horse(result, scene)
    scene.frame_set(1)
    scene.objects["Cube"].scale, scene.objects["Cube"].location.z = (9, 9, 1), -1
    lamp, camera = scene.objects["Light"], scene.camera
    lamp.data.type, lamp.rotation_euler = "SUN", (0, np.pi / 2 - 0.4, 0)
    lamp.data.energy = 5
    camera.location, camera.rotation_euler = (-3.5, -4, 1.5), (1.2, 0, 0)
    scene.render.resolution_x, scene.render.resolution_y = 48, 24
    splats, mesh = brightness(Role.SPLATS), brightness(Role.MESH)
    assert splats == pytest.approx(mesh, rel=0.02) and mesh < 0.95 * brightness(Role.ARMATURE)


def test_the_switches_are_saved_and_leave_nothing_behind(sunny, scene, tmp_path):
    horse = add_horse(sunny, scene)
    before = contents()
    assert (is_relit(horse), is_native(horse)) == (False, False)
    set_relit(horse, True)
    set_native(horse, HAS_NATIVE)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "horse.blend"))
    set_native(horse, False)
    assert contents() == before
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "horse.blend"))
    horse = bpy.data.collections["Horse"]
    assert (is_relit(horse), is_native(horse)) == (True, HAS_NATIVE)
    assert len(vertices("splats", 1)) == (0 if HAS_NATIVE else 4 * len(sunny.avatar.splat_faces))


def test_a_switch_that_cannot_work_says_why(result, scene):
    with pytest.raises(HoofprintError, match="has no splats"):
        set_relit(add_horse(replace(result, avatar=None), scene), True)
    horse = add_horse(result, scene)
    if not HAS_NATIVE:
        with pytest.raises(HoofprintError, match="Use 5.3 or newer"):
            set_native(horse, True)
    part("splats").modifiers.clear()
    assert not is_switchable(horse)
    with pytest.raises(HoofprintError, match="Import the horse's result file again"):
        set_relit(horse, True)


def test_either_the_mesh_or_the_splats_show(result, scene):
    def shown(where):
        return [role for role in ("mesh", "splats") if not getattr(part(role), f"hide_{where}")]

    horse = add_horse(result, scene)
    assert (shown("viewport"), shown("render")) == (["mesh"], ["splats"])
    show(horse, render=Role.MESH)
    assert (shown("viewport"), shown("render")) == (["mesh"], ["mesh"])
    show(horse, viewport=Role.SPLATS)
    assert (shown("viewport"), shown("render")) == (["splats"], ["mesh"])
