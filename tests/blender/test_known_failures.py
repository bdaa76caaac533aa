"""Ways in which tools like this one are known to fail, each checked from end to end."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import bpy
import numpy as np
import pytest
from looking import contents, gaussians, part, pixels
from PIL import Image
from test_extension import is_running
from test_splats import NATIVE, plain_render

from hoofprint.scene.build import add_horse, save_scene
from hoofprint.scene.render import Backdrop, Shot, render
from hoofprint.scene.splats import set_native

HEADLESS = """
import os, sys, traceback
import bpy

def job():
    sys.modules["gpu"] = sys.modules["torch"] = None  # importing either now fails
    bpy.ops.preferences.addon_enable(module="bl_ext.user_default.hoofprint")
    options = bpy.context.scene.hoofprint
    options.footage, options.results_folder, options.match_scene = sys.argv[1], os.getcwd(), True
    bpy.ops.hoofprint.reconstruct()
    bpy.ops.hoofprint.add_rigify_horse()
    bpy.ops.hoofprint.retarget()
    assert bpy.context.scene.hoofprint_retarget.rig.animation_data.action.frame_range[1] == 12
    bpy.ops.hoofprint.render(filepath="horse.png", view="side", size="48x32", first_frame=5, last_frame=5)

try:  # as `blender -b --python-exit-code 1` does
    job()
except Exception:
    traceback.print_exc()
    os._exit(1)
os._exit(0)
"""


def without_a_display(folder, *arguments):
    variables = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=300)


def test_the_button_returns_at_once_shows_progress_and_cancels_cleanly(api, jobs, scene):
    """The module has no event loop, so the test sends the timer's events."""

    def state():
        return contents(), scene.frame_current, scene.render.fps, scene.camera, bpy.context.selected_objects

    def at_once(method):
        start = time.perf_counter()
        outcome = method(button, context, SimpleNamespace(type="TIMER"))
        assert time.perf_counter() - start < 0.5
        return outcome

    scene.hoofprint.footage, scene.hoofprint.match_scene = "slow.mp4", True
    kind, running = bpy.types.HOOFPRINT_OT_reconstruct, sys.modules[f"{api.ADD_ON}.operators.running"]
    context, before, fractions = SimpleNamespace(scene=scene, window=None, window_manager=Mock(windows=[])), state(), []
    button = SimpleNamespace(task=lambda it: kind.task(button, it), cancel=lambda it: kind.cancel(button, it))
    assert at_once(kind.invoke) == {"RUNNING_MODAL"}
    deadline = time.monotonic() + 60
    while len(set(fractions)) < 4:
        assert at_once(kind.modal) == {"PASS_THROUGH"} and time.monotonic() < deadline
        fractions.append(running.step.fraction)
        time.sleep(0.02)
    assert fractions == sorted(fractions) and is_running(jobs()[0]["pid"]) and not bpy.ops.hoofprint.reconstruct.poll()

    bpy.ops.hoofprint.cancel()
    assert at_once(kind.modal) == {"CANCELLED"} and not is_running(jobs()[0]["pid"])
    assert state() == before and not Path(scene.hoofprint.results_folder).exists()
    assert running.step is None and context.window_manager.event_timer_remove.called


@pytest.mark.parametrize("native", [pytest.param(False, id="quads"), NATIVE])
@pytest.mark.parametrize("second_camera", [False, True])
def test_a_rendered_file_has_the_coverage_and_colours_of_the_reference(
    result, expected, scene, tmp_path, native, second_camera
):
    """In a pose far from rest, and in the PNG, where a view transform would change the contrast."""
    horse = add_horse(result, scene, match_scene=True)
    set_native(horse, native)
    scene.frame_set(6)
    if second_camera:
        camera, middle = scene.camera, expected["vertices"][5].mean(axis=0)
        camera.animation_data_clear(), camera.data.animation_data_clear()
        camera.location, camera.data.lens, camera.rotation_mode = middle + (3, 0, 1.5), 24, "XYZ"
        camera.rotation_euler = 1.1, 0, np.pi / 2
        scene.frame_set(6)
    shot = Shot(backdrop=Backdrop.NONE, samples=32 if native else None)
    picture = np.array(Image.open(*render(scene, horse, tmp_path / "horse.png", shot))) / 255
    truth = plain_render(*gaussians(result, expected, expected["vertices"][5]), result.avatar.splat_colours, scene)
    covered, solid = (truth[..., 3] > 0.5, picture[..., 3] > 0.5), truth[..., 3] > 0.95
    assert solid.sum() > 500 and np.all(covered, axis=0).sum() / np.any(covered, axis=0).sum() > 0.95
    srgb = 1.055 * (truth[solid, :3] / truth[solid, 3:]) ** (1 / 2.4) - 0.055
    assert np.abs(picture[solid, :3] - srgb).mean() < 0.02
    np.testing.assert_allclose(picture[solid, :3].std(axis=0), srgb.std(axis=0), rtol=0.05)


def test_enabling_solving_retargeting_and_rendering_need_no_display(api, jobs, tmp_path):
    run = without_a_display(tmp_path, "-c", HEADLESS, "clip.mp4")
    assert run.returncode == 0, run.stderr
    picture = np.array(Image.open(tmp_path / "horse.png"))[..., :3]
    assert picture.shape == (32, 48, 3) and (np.ptp(picture, axis=2) > 80).mean() > 0.02  # the sample's gaudy coat
    run = without_a_display(tmp_path, "-c", HEADLESS, "no-horse.mp4")
    assert run.returncode == 1 and "no-horse.mp4 shows no horse" in run.stderr


def test_the_render_command_needs_no_display_and_its_failure_exits_non_zero(trot, tmp_path):
    pytest.importorskip("tyro")
    save_scene(trot, tmp_path / "trot.blend")
    command = "-m", "hoofprint.cli", "render", "trot.blend", "-o", "trot.mp4", "--frames", "7:9", "--size", "64"
    run = without_a_display(tmp_path, *command)
    assert (run.returncode, run.stdout) == (0, "trot.mp4\n") and "Frame 2 of 2" in run.stderr
    run = without_a_display(tmp_path, *command)
    assert (run.returncode, run.stdout) == (1, "") and run.stderr.startswith("Error: trot.mp4 exists already")


@pytest.mark.parametrize("size", [(1920, 1080), (1080, 1920)])
def test_joints_land_within_a_pixel_of_the_solvers_projection(result, scene, size):
    pytest.importorskip("torch")
    from hoofprint.core.body.model import posed_skeleton
    from hoofprint.core.raster import project

    camera = replace(result.camera, focal_px=12 * result.camera.focal_px)
    footage = replace(result.footage, width=size[0], height=size[1])
    add_horse(replace(result, footage=footage, camera=camera), scene, match_scene=True)
    for row, joints in enumerate(posed_skeleton(result.horse, result.motion, slice(None)).joints.numpy()):
        scene.frame_set(row + 1)
        heads = [part("armature").matrix_world @ part("armature").pose.bones[n].head for n in result.horse.joint_names]
        solved = project(joints, camera.T_world_camera[row], camera.focal_px[row], size)[:, :2]
        assert np.ptp(solved) > 300 and np.abs(pixels(heads, scene.camera) - solved).max() < 1
