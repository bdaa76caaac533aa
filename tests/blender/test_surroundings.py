"""The surroundings' objects, against what `core` says they look like."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from looking import EEVEE, contents, part, read_ply, render
from mathutils import Quaternion

from hoofprint.core.errors import HoofprintError
from hoofprint.core.result_file import result_to_bytes
from hoofprint.scene.build import add_horse, save_scene
from hoofprint.scene.export import Choices, export
from hoofprint.scene.render import Backdrop, Shot, View, add_view
from hoofprint.scene.render import render as render_view
from hoofprint.scene.roles import Role, show
from hoofprint.scene.solves import solve_of
from hoofprint.scene.splats import HAS_NATIVE, set_native
from hoofprint.scene.surroundings.build import remove_surroundings, set_surroundings
from hoofprint.scene.surroundings.looks import Look, look_of, set_look
from hoofprint.scene.surroundings.parts import parts_of
from hoofprint.scene.surroundings.reading import surroundings_of

ROW, MOVING = 5, 20
"""The row that the sample has a picture of, and how many Gaussians of each moving part show at a time."""


@pytest.fixture(scope="module")
def moments(sample):
    return dict(np.load(sample / "surrounded.npz"))


@pytest.fixture
def horse(surrounded, scene):
    bpy.data.objects.remove(scene.objects["Cube"])
    return add_horse(surrounded, scene, match_scene=True)


@pytest.fixture
def shown(scene, tmp_path):
    """Call it for the centres, covariances and colours of the static part, the rider and the others."""

    def at(frame, only=None):
        return read_ply(*export(scene, tmp_path / "a.ply", [frame], None, True, Choices(only=only)))

    return lambda frame, only=None: [each if only else each[3000:] for each in at(frame, only)]  # less the horse's


def assert_shows(found, moments, row):
    centres, covariances, colours = found
    rotations = np.array([Quaternion(quat).normalized().to_matrix() for quat in moments[f"quats_{row}"]])
    axes = rotations * moments[f"scales_{row}"][:, None]
    np.testing.assert_allclose(centres, moments[f"means_{row}"], atol=2e-4, rtol=1e-5)
    errors = np.linalg.norm(covariances - axes @ axes.transpose(0, 2, 1), axis=(1, 2))
    assert (errors / np.linalg.norm(covariances, axis=(1, 2))).max() < 1e-3
    assert (np.abs(colours - moments[f"colours_{row}"]).max(1) > 1e-3).sum() <= 1  # one may graze the shadow's edge


def decibels(a, b):
    return -10 * np.log10(np.mean((a[..., :3] - b[..., :3]) ** 2) + 1e-12)


def test_a_saved_scene_plays_what_core_computes(surrounded, moments, tmp_path):
    save_scene(surrounded, tmp_path / "a.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"), use_scripts=False)
    scene = bpy.context.scene
    assert sum(each.get("hoofprint_role") == "surroundings" for each in scene.objects) == 3
    assert scene.objects["Floor"].hide_render
    rows = {1: 0, 4 + ROW: ROW, 12: 8, 15: 11, 40: 11}
    for row, path in zip(rows.values(), export(scene, tmp_path / "a.ply", list(rows)), strict=True):
        assert_shows([each[3000:] for each in read_ply(path)], moments, row)


def test_they_keep_time_with_the_horse_at_another_rate_and_start(surrounded, moments, scene, shown):
    scene.render.fps = 60
    add_horse(surrounded, scene, start_frame=101)
    assert_shows(shown(101 + 2 * ROW), moments, ROW)
    others = surrounded.surroundings.others
    halfway = (0.625 * others.first.means + 0.375 * others.last.means)[MOVING : 2 * MOVING]
    np.testing.assert_allclose(shown(102 + 2 * ROW)[0][-MOVING:], halfway, atol=1e-4)


def test_they_take_the_units_of_a_scene_with_a_tracked_camera(surrounded, moments, scene, shown):
    add_horse(replace(surrounded, avatar=None, surroundings=None), scene, match_scene=True)
    rig = bpy.data.objects.new("Centimetres", None)
    scene.camera.parent, rig.scale, scene.unit_settings.scale_length = rig, (100, 100, 100), 0.01
    add_horse(surrounded, scene, tracked=scene.camera)
    assert_shows(shown(1 + ROW), moments, ROW)


@pytest.mark.parametrize(("native", "least_db"), [(False, 40), (True, 27)])
def test_cycles_draws_what_the_rasteriser_draws(horse, scene, moments, tmp_path, native, least_db):
    if native and not HAS_NATIVE:
        pytest.skip("needs Blender 5.3")
    set_native(horse, native)
    part("splats").hide_render = scene.render.film_transparent = True
    scene.camera.data.clip_end = 5000 if native else 100  # quads bring the sky within it
    scene.frame_set(1 + ROW)
    assert decibels(render(tmp_path, "CYCLES", 16 if native else 4), moments["picture"]) > least_db


def test_in_eevee_the_horse_stands_behind_the_post_and_before_the_ground(horse, scene, tmp_path):
    scene.render.resolution_percentage = 50
    scene.frame_set(1 + ROW)
    assert decibels(render(tmp_path, EEVEE, 8), render(tmp_path, "CYCLES", 4)) > 28


def test_rider_and_shadow_go_with_the_horse_and_the_rest_stays(horse, shown):
    (centres, _, colours), lit = shown(6), shown(6, "surroundings")[2]
    part("armature").location.x += 2
    moved, _, recoloured = shown(6)
    steps = np.zeros_like(centres)
    steps[-2 * MOVING : -MOVING, 0] = 2
    np.testing.assert_allclose(moved - centres, steps, atol=1e-4)
    before, after = (centres[each[:, 0] < lit[:, 0] - 0.01] for each in (colours, recoloured))
    assert len(before) > 10 and after.mean(0) - before.mean(0) == pytest.approx([2, 0, 0], abs=0.15)
    set_look(horse, horse_shadow=False)
    np.testing.assert_array_equal(shown(6)[2], lit)


def test_confidence_hides_and_colours(horse, moments, shown):
    confidence = moments[f"confidence_{ROW}"]
    set_look(horse, hide_below=0.6)
    np.testing.assert_allclose(shown(1 + ROW)[0], moments[f"means_{ROW}"][confidence >= 0.6], atol=1e-3)
    set_look(horse, hide_below=0, show_confidence=True)
    red, _, blue, _ = shown(1 + ROW)[2].T
    assert (red > 5 * blue)[confidence < 0.3].all() and (blue > 3 * red)[confidence > 0.95].all()
    set_look(horse, hide_below=1)
    assert not len(shown(1)[0])
    with pytest.raises(HoofprintError, match="from 0 to 1"):
        set_look(horse, hide_below=50)


def test_the_viewport_shows_dots_until_it_is_asked_for_splats(horse, surrounded):
    def corners():
        return len(parts_of(horse)["static"].evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices)

    assert corners() == 3 * len(surrounded.surroundings.static.means)
    set_look(horse, viewport_splats=True)
    assert corners() == 4 * len(surrounded.surroundings.static.means)


def test_they_are_read_back_from_their_objects_and_not_kept_twice(horse, surrounded):
    assert solve_of(horse).raw().surroundings is None
    found, given = surroundings_of(horse), surrounded.surroundings
    for ours, theirs in ((found.static, given.static), (found.rider.last, given.rider.last)):
        for name, values in vars(theirs).items():
            np.testing.assert_allclose(getattr(ours, name), values, atol=1e-6)
    for name in ("exposures", "shades", "towards_sun"):
        np.testing.assert_allclose(getattr(found, name), getattr(given, name), atol=1e-6)
    parts_of(horse)["rider"].data.clear_geometry()
    assert surroundings_of(horse).rider is None
    assert (found.others.rows == given.others.rows).all() and found.notices == given.notices
    assert len(solve_of(horse).holder["raw"]) == len(
        result_to_bytes(replace(surrounded, avatar=None, surroundings=None))
    )


def test_replacing_keeps_place_and_look_and_removing_leaves_nothing(result, surrounded, tmp_path):
    save_scene(result, tmp_path / "a.blend")
    scene, horse, bare = bpy.context.scene, bpy.data.collections["Horse"], contents()
    set_surroundings(horse, surrounded.surroundings, scene)
    set_look(horse, hide_below=0.5)
    parts_of(horse)["static"].location.y, before = 3, contents()
    with pytest.raises(AttributeError):
        set_surroundings(horse, replace(surrounded.surroundings, others="broken"), scene)
    assert contents() == before
    set_surroundings(horse, replace(surrounded.surroundings, rider=None), scene)
    assert [(each.name, each.location.y) for each in parts_of(horse).values()] == [
        ("Horse Static", 3),
        ("Horse Others", 3),
    ]
    assert look_of(horse) == Look(hide_below=0.5)
    remove_surroundings(horse, scene)
    assert contents() == bare and not scene.objects["Floor"].hide_render


def test_two_horses_of_one_world_have_one_set(surrounded, tmp_path):
    save_scene(surrounded, tmp_path / "a.blend", beside=surrounded)
    assert [len(parts_of(bpy.data.collections[name])) for name in ("Horse", "Horse 2")] == [0, 3]
    view = add_view(bpy.context.scene, bpy.data.collections["Horse"], Shot(backdrop=Backdrop.SURROUNDINGS))
    assert "Horse 2 Static" in view.objects


def test_only_a_view_that_asks_for_them_shows_them(result, surrounded, scene):
    horse = add_horse(result, scene, match_scene=True)
    views = [add_view(scene, horse)]
    set_surroundings(horse, surrounded.surroundings, scene)
    views += [add_view(scene, horse, Shot(view, whole_scene=True)) for view in View]
    shows = [any("Horse Static" in layer.objects for layer in view.view_layers) for view in views]
    assert shows == [False, False, False, False, True]


def test_a_moved_render_is_that_of_a_camera_which_stands_there(horse, scene, tmp_path):
    def rendered(name, shot):
        (path,) = render_view(scene, horse, tmp_path / name, replace(shot, size="48", samples=2), slice(ROW, ROW + 1))
        return np.reshape(bpy.data.images.load(str(path)).pixels, (-1, 4))

    show(horse, render=Role.SPLATS)
    moved, unmoved = rendered("a.png", Shot(move=(1, 0.5, 2))), rendered("b.png", Shot(View.CAMERA))
    scene.frame_set(1 + ROW)
    scene.camera.delta_location = scene.camera.matrix_world.to_3x3() @ type(scene.camera.location)((1, 0.5, -2))
    assert decibels(moved, rendered("c.png", Shot(View.CAMERA))) > 45 > 25 > decibels(moved, unmoved)
    with pytest.raises(HoofprintError, match="moved camera"):
        rendered("d.png", Shot(backdrop=Backdrop.FULL, move=(1, 0, 0)))


def test_exports_hold_what_is_asked(horse, surrounded, scene, shown, tmp_path):
    static = len(surrounded.surroundings.static.means)
    assert [len(shown(1, only)[0]) for only in ("horse", "surroundings", "static")] == [
        3000,
        static + 2 * MOVING,
        static,
    ]
    (path,) = export(scene, tmp_path / "horse.blend")
    with bpy.data.libraries.load(str(path)) as (stored, _):
        assert not [name for name in stored.objects if "Static" in name or "Rider" in name]
    with pytest.raises(HoofprintError, match="--only"):
        export(scene, tmp_path / "a.glb", choices=Choices(only="static"))
    remove_surroundings(horse, scene)
    with pytest.raises(HoofprintError, match="has no surroundings"):
        shown(1, "static")
