"""A camera of the user's own, read from their scene and from each kind of file."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from looking import contents, part, pixels, vertices

from hoofprint.core.errors import HoofprintError
from hoofprint.core.result import Camera, Footage
from hoofprint.scene.build import add_horse
from hoofprint.scene.tracked_camera import ONE_LENS, read_track, track_of

FOOTAGE = Footage("clip.mp4", "video", 160, 90, 30.0, 0, np.arange(6) / 30)
POINTS = np.array([[0.0, 0, 0], [1, 0.5, 1.5], [-1, -1, 0.3]])
EXPORTS = {
    ".blend": lambda path: bpy.ops.wm.save_as_mainfile(filepath=path, copy=True),
    ".fbx": lambda path: bpy.ops.export_scene.fbx(
        filepath=path, bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False, bake_anim_simplify_factor=0
    ),
    ".abc": lambda path: bpy.ops.wm.alembic_export(filepath=path, as_background_job=False),
    ".usda": lambda path: bpy.ops.wm.usd_export(filepath=path, export_animation=True),
    ".glb": lambda path: bpy.ops.export_scene.gltf(filepath=path, export_cameras=True, export_animation_mode="SCENE"),
}


def film(scene, first=1, footage=FOOTAGE, zoom=True):
    """Put the scene's camera on a turning, scaled crane. Returns where it shows `POINTS` in each frame."""
    scene.render.resolution_x, scene.render.resolution_y, scene.render.fps = footage.width, footage.height, 30
    scene.frame_start, scene.frame_end = first, first + 5
    camera, crane = scene.camera, bpy.data.objects.new("Crane", None)
    scene.collection.objects.link(crane)
    camera.parent, crane.scale = crane, (1.5, 1.5, 1.5)
    for frame, turn, lens in ((first, 0, 50), (first + 5, 0.4, 70)):
        crane.rotation_euler.z = turn
        crane.keyframe_insert("rotation_euler", frame=frame)
        if zoom:
            camera.data.lens = lens
            camera.data.keyframe_insert("lens", frame=frame)
    return [(scene.frame_set(frame), pixels(POINTS, camera))[1] for frame in range(first, first + 6)]


def shown_by(track, footage=FOOTAGE):
    assert track.covers(footage)
    seen = (POINTS - track.T_world_camera[:, None, :3, 3]) @ track.T_world_camera[:, :3, :3]
    return seen[..., :2] / seen[..., 2:] * track.focal_px[:, None, None] + (footage.width / 2, footage.height / 2)


@pytest.mark.parametrize("fit", ["AUTO", "HORIZONTAL", "VERTICAL"])
@pytest.mark.parametrize("footage", [FOOTAGE, replace(FOOTAGE, width=90, height=160)], ids=["wide", "tall"])
def test_the_track_projects_as_blender_does(scene, fit, footage):
    scene.camera.data.sensor_fit = fit
    scene.camera.constraints.new("TRACK_TO").target = bpy.data.objects["Cube"]
    expected, before = film(scene, 11, footage), contents()
    scene.frame_set(13)
    bpy.data.objects["Crane"].rotation_euler.z = 2  # a change that is not keyed yet
    track = track_of(scene.camera, scene, footage, start=11)
    assert np.abs(shown_by(track, footage) - expected).max() < 0.01
    assert (contents(), scene.frame_current, bpy.data.objects["Crane"].rotation_euler.z) == (before, 13, 2)


@pytest.mark.parametrize("suffix", EXPORTS)
@pytest.mark.parametrize(
    ("first", "footage"), [(1, FOOTAGE), (1001, replace(FOOTAGE, width=90, height=160))], ids=["wide", "tall"]
)
def test_each_kind_of_file_gives_the_same_view(scene, tmp_path, suffix, first, footage):
    expected, path = film(scene, first, footage, zoom=suffix not in ONE_LENS), tmp_path / f"Kamera é{suffix}"
    EXPORTS[suffix](str(path))
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    mine, before = bpy.context.scene, contents()
    track = read_track(path, footage, None)
    assert np.abs(shown_by(track, footage) - expected).max() < 0.05
    assert bool(track.notice) == (suffix in ONE_LENS)
    assert (contents(), mine.render.fps, mine.frame_end) == (before, 24, 250)
    assert bpy.context.selected_objects == [bpy.data.objects["Cube"]]


@pytest.mark.parametrize("suffix", EXPORTS)
def test_a_damaged_file_is_refused_by_name(scene, tmp_path, suffix):
    (path := tmp_path / f"bad{suffix}").write_bytes(b"hay" * 99)
    before = contents()
    with pytest.raises(HoofprintError, match=f"bad{suffix} .*Blender can(not)? read"):
        read_track(path, FOOTAGE, None)
    assert contents() == before


def test_a_still_camera_serves_any_length_and_a_short_track_is_refused(scene):
    longer = replace(FOOTAGE, times_s=np.arange(400) / 30)
    assert len(track_of(scene.camera, scene, longer, None).path_for(longer).positions) == 400
    film(scene)
    with pytest.raises(HoofprintError, match="tracked for frames 0:6 of clip.mp4, not for all of 0:400"):
        track_of(scene.camera, scene, longer, None).path_for(longer)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda camera: setattr(camera.data, "shift_x", 0.1), "lens shift"),
        (lambda camera: setattr(camera.data, "type", "ORTHO"), "not a perspective camera"),
        (lambda camera: setattr(camera, "scale", (-1, 1, 1)), "mirrored"),
        (lambda camera: setattr(camera, "location", (0, 0, 0)), "not above the floor"),
    ],
)
def test_a_camera_that_cannot_be_followed_is_refused(scene, change, message):
    change(scene.camera)
    before = contents()
    with pytest.raises(HoofprintError, match=message):
        track_of(scene.camera, scene, FOOTAGE, None)
    assert contents() == before


def test_the_horse_joins_the_tracked_camera_in_the_scenes_units(result, expected, scene):
    scene.unit_settings.scale_length, mine = 0.5, scene.camera
    track = track_of(mine, scene, result.footage, 1)
    assert track.T_world_camera[0, :3, 3] == pytest.approx(mine.location * 0.5)
    with pytest.raises(HoofprintError, match="not reconstructed with the camera Camera"):
        add_horse(result, scene, tracked=mine)
    add_horse(replace(result, camera=Camera(track.focal_px, track.T_world_camera)), scene, 5, tracked=mine)
    assert list(bpy.data.cameras) == [mine.data] and not mine.animation_data and not mine.data.background_images
    assert np.abs(vertices("mesh", 16) * 0.5 - expected["vertices"][11]).max() < 1e-4
    assert part("splats").parent == part("armature")
