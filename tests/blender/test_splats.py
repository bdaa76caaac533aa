import bpy
import numpy as np
import pytest
from looking import EEVEE, part, pixels, render, vertices

from hoofprint.scene.build import add_horse
from hoofprint.scene.roles import Role, show


def gaussians(result, expected, posed):
    """Centres and covariances on a posed mesh, as `core.result.Avatar` defines them."""
    avatar = result.avatar
    corners = posed[result.horse.faces[avatar.splat_faces]]
    x = corners[:, 1] - corners[:, 0]
    z = np.cross(x, corners[:, 2] - corners[:, 0])
    frames = np.stack([x, np.cross(z, x), z], axis=-1)
    frames /= np.linalg.norm(frames, axis=1, keepdims=True)
    centres = np.einsum("sc,scx->sx", avatar.splat_barycentrics, corners)
    axes = frames @ expected["splat_rotations"] * avatar.splat_scales[:, None]
    return centres + np.einsum("sab,sb->sa", frames, avatar.splat_offsets), axes @ axes.transpose(0, 2, 1)


def plain_render(centres, covariances, colours, scene):
    """3D Gaussian splatting, one splat at a time from the back."""
    width, height = scene.render.resolution_x, scene.render.resolution_y
    grid = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1) + 0.5
    means = pixels(centres, scene.camera)
    jacobians = np.stack([(pixels(centres + step, scene.camera) - means) / 0.01 for step in np.eye(3) * 0.01], axis=-1)
    precisions = np.linalg.inv(jacobians @ covariances @ jacobians.transpose(0, 2, 1))
    picture = np.zeros((height, width, 4))
    for splat in np.argsort(-np.linalg.norm(centres - scene.camera.matrix_world.translation, axis=1)):
        apart = grid - means[splat]
        alpha = colours[splat, 3] * np.exp(-0.5 * (apart @ precisions[splat] * apart).sum(-1, keepdims=True))
        picture += alpha * (np.r_[colours[splat, :3], 1] - picture)
    return picture


def assert_splats_sit_on_the_mesh(result, expected, frame):
    centres, _ = gaussians(result, expected, vertices("mesh", frame))
    far_first = np.argsort(-np.linalg.norm(centres - bpy.context.scene.camera.matrix_world.translation, axis=1))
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


@pytest.mark.parametrize(("engine", "samples", "lowest_psnr"), [("CYCLES", 16, 30), (EEVEE, 1, 36)])
def test_splats_render_as_gaussians_in_the_users_scene(result, expected, scene, tmp_path, engine, samples, lowest_psnr):
    """Through the scene's own camera, and with no setting changed by hand."""
    bpy.data.objects.remove(scene.objects["Cube"])
    add_horse(result, scene)
    scene.frame_set(1)
    scene.camera.data.lens, scene.camera.data.shift_y = 130, 0.15
    scene.render.resolution_x, scene.render.resolution_y, scene.render.film_transparent = 120, 120, True
    scene.cycles.filter_width = scene.render.filter_size = 0.01
    truth = plain_render(*gaussians(result, expected, expected["vertices"][0]), result.avatar.splat_colours, scene)
    assert truth[..., 3].mean() > 0.15
    assert -10 * np.log10(np.mean((render(tmp_path, engine, samples) - truth) ** 2)) > lowest_psnr


def test_either_the_mesh_or_the_splats_show(result, scene):
    def shown(where):
        return [role for role in ("mesh", "splats") if not getattr(part(role), f"hide_{where}")]

    horse = add_horse(result, scene)
    assert (shown("viewport"), shown("render")) == (["mesh"], ["splats"])
    show(horse, render=Role.MESH)
    assert (shown("viewport"), shown("render")) == (["mesh"], ["mesh"])
    show(horse, viewport=Role.SPLATS)
    assert (shown("viewport"), shown("render")) == (["splats"], ["mesh"])
