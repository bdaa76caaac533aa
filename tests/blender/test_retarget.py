from dataclasses import replace

import bpy
import numpy as np
import pytest
from looking import contents, curves
from mathutils import Matrix
from rigs import SEGMENTS, Stranger, bone_poses, make_rig, slide_cm_s

from hoofprint.core.body.skeleton import LEGS
from hoofprint.core.errors import HoofprintError
from hoofprint.scene.actions import add_ik, make_loop
from hoofprint.scene.build import add_horse
from hoofprint.scene.keys import Keys
from hoofprint.scene.retarget.bake import retarget
from hoofprint.scene.retarget.bone_map import OWN_MAP
from hoofprint.scene.retarget.guess import guess_map
from hoofprint.scene.retarget.rigify_bones import generate_horse
from hoofprint.scene.roles import Role, armature_of, find_part
from hoofprint.scene.takes import actions_of

FRAMES = range(1, 41)
Y_UP_CM = Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
RIGS = {
    "plain": {},
    "long legs": {"legs": 1.5},
    "short legs": {"legs": 0.6},
    "five bones and no root": {"bones": 5, "root": False},
    "four bones": {"bones": 4, "mode": "ZXY"},
    "three bones": {"bones": 3, "mode": "AXIS_ANGLE"},
    "twist bones and tack": {"twists": True, "extras": True},
    "imported": {"space": Y_UP_CM, "tails": False, "extras": True, "placement": Matrix.Rotation(2.2, 4, "Z")},
    "no mesh": {"mesh": False, "extras": True},
    "no mesh nor tails": {"mesh": False, "tails": False, "hooves": "loose"},
    "lying on its side": {"placement": Matrix.Rotation(-np.pi / 2, 4, "X")},
    "mirrored and stretched": {"placement": Matrix.Diagonal((1, -1, 1.2, 1))},
    "hooves on the root": {"hooves": "loose", "extras": True},
    "ik": {"hooves": "ik", "extras": True, "space": Y_UP_CM},
    "idle targets": {"hooves": "targets"},
    "another rest pose": {"posed": True},
}


@pytest.fixture(scope="module")
def trot_blend(trot, tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    horse = add_horse(trot, bpy.context.scene, match_scene=True)
    find_part(horse, Role.MESH).hide_viewport = True
    action = armature_of(horse).animation_data.action
    action.use_frame_range, action.frame_start, action.frame_end = True, FRAMES[0], FRAMES[-1]
    path = tmp_path_factory.mktemp("trot") / "trot.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


@pytest.fixture
def source(trot_blend):
    bpy.ops.wm.open_mainfile(filepath=str(trot_blend))
    return bpy.data.objects["Horse"]


def own(armature):
    """Our horse, to be measured as a stranger is."""
    rest = np.array([vertex.co for vertex in bpy.data.objects["Horse Mesh"].data.vertices])
    toes = [armature.data.bones[f"{leg}Toe"] for leg in LEGS]
    return Stranger(
        armature, OWN_MAP, [(b.name, rest[np.linalg.norm(rest - b.tail_local, axis=1) < 0.08]) for b in toes]
    )


def slide(stranger, frames=FRAMES):
    render = bpy.context.scene.render
    return slide_cm_s(stranger.sole_tracks(frames), render.fps / render.fps_base)


def limb_angles(source, rig, names, segments=SEGMENTS[1:]):
    """[frames, limbs] Degrees between the two rigs' limbs, from joint to joint."""
    limbs = []
    for each, bones in ((source, OWN_MAP), (rig, names)):
        joints = bone_poses(each, [bones[f"{leg}_{segment}"] for leg in LEGS for segment in segments], FRAMES)
        links = np.diff(joints[..., :3, 3].reshape(len(FRAMES), 4, -1, 3), axis=2).reshape(len(FRAMES), -1, 3)
        limbs.append(links / np.linalg.norm(links, axis=2, keepdims=True))
    return np.degrees(np.arccos((limbs[0] * limbs[1]).sum(2).clip(-1, 1)))


def rest_pose(rig):
    return [(bone.name, bone.matrix_local.copy(), bone.length) for bone in rig.data.bones]


@pytest.mark.parametrize("kind", RIGS)
def test_a_rig_with_random_names_is_mapped_and_its_hooves_stay_planted(source, kind):
    """Failure 13, on longer and shorter legs among others."""
    stranger = make_rig(**RIGS[kind])
    names = stranger.names
    if kind.startswith("mirrored"):
        names = {{"L": "R", "R": "L"}.get(part[0], part[0]) + part[1:]: bone for part, bone in names.items()}
        stranger.soles = [stranger.soles[leg] for leg in (1, 0, 3, 2)]
    parts = [part for part in (*OWN_MAP, *(f"{leg}_ik" for leg in LEGS)) if part in names]
    assert guess_map(stranger.rig) == {part: names[part] for part in parts}
    assert retarget(source, stranger.rig).notices == []
    assert slide(own(source)) < 1 and slide(stranger) < slide(own(source)) + 2
    lowest = np.array([sole[..., 2].min(1) for sole in stranger.sole_tracks(FRAMES)])
    theirs = np.array([sole[..., 2].min(1) for sole in own(source).sole_tracks(FRAMES)])
    assert lowest.min() > -0.01 and lowest[theirs < 0.005].max() < 0.02 and lowest.max() > 0.05


def test_another_rest_pose_and_other_rolls_give_the_same_limb_directions(source):
    """Failure 17."""
    standing, posed = make_rig(), make_rig(posed=True, tails=False, space=Y_UP_CM)
    before = rest_pose(posed.rig)
    for stranger in (standing, posed):
        retarget(source, stranger.rig)
        angles = limb_angles(source, stranger.rig, stranger.names)
        assert angles.mean() < 3 and angles.max() < 15
    assert rest_pose(posed.rig) == before
    # A limb may point the right way and be twisted, which would turn its hoof's corners elsewhere.
    for first, second in zip(standing.sole_tracks(FRAMES), posed.sole_tracks(FRAMES), strict=True):
        shapes = [sole - sole.mean(1, keepdims=True) for sole in (first, second)]
        assert np.linalg.norm(shapes[0] - shapes[1], axis=2).max() < 0.02


def test_travel_grows_with_the_legs_and_goes_on_the_root(source):
    travels = []
    for legs in (0.6, 1.2):
        stranger = make_rig(legs=legs)
        retarget(source, stranger.rig)
        root, hips = bone_poses(stranger.rig, [stranger.names["root"], stranger.names["hips"]], FRAMES)[
            ..., :3, 3
        ].swapaxes(0, 1)
        assert np.abs(root[:, 2]).max() < 1e-4 and np.ptp(hips - root, axis=0)[:2].max() < 0.15
        bones = [stranger.rig.data.bones[stranger.names[f"{leg}_{part}"]] for leg in LEGS for part in SEGMENTS[1:]]
        travels.append(np.linalg.norm(root[-1] - root[0]) / sum(bone.length for bone in bones))
    assert travels[0] > 0.5 and travels[1] == pytest.approx(travels[0], rel=0.03)


def test_an_action_without_contacts_is_planted_by_its_shape(source):
    for curve in [curve for curve in curves(source) if "contact" in curve.data_path]:
        curves(source).remove(curve)
    stranger = make_rig(legs=1.4)
    retarget(source, stranger.rig)
    assert slide(stranger) < slide(own(source)) + 2


def test_an_action_in_place_stays_in_place_and_its_hooves_run_back(source):
    for curve in curves(source):
        curve.mute = curve.data_path == 'pose.bones["Root"].location'
    stranger = make_rig()
    retarget(source, stranger.rig)
    assert np.ptp(bone_poses(stranger.rig, [stranger.names["hips"]], FRAMES)[:, 0, :2, 3], axis=0).max() < 0.15
    assert slide(stranger) == pytest.approx(slide(own(source)), rel=0.15)


def test_a_loop_stays_a_loop(source):
    make_loop(source.users_collection[0])
    stranger = make_rig(legs=0.7)
    start, end = (round(end) for end in source.animation_data.action.frame_range)
    retarget(source, stranger.rig)
    bones = [stranger.names[part] for part in ("hips", *(f"{leg}_hoof" for leg in LEGS))]
    first, last = (np.linalg.inv(poses[0]) @ poses for poses in bone_poses(stranger.rig, bones, [start, end]))
    assert np.abs(first - last).max() < 0.002
    laps = range(start, 3 * end)
    assert slide(stranger, laps) < slide(own(source), laps) + 2


def test_earlier_actions_are_kept_and_leave_nothing_behind(source):
    stranger = make_rig(extras=True)
    rig, saddle = stranger.rig, stranger.rig.pose.bones[stranger.names["saddle"]]
    keys = Keys(rig)
    keys.add(saddle, "location", np.array([1, 9]), np.array([(0, 1, 0), (0, 2, 0)]))
    bpy.context.scene.frame_set(7)
    done = retarget(source, rig)
    assert actions_of(rig) == [keys.action, done.action] and rig.animation_data.action == done.action
    assert bpy.context.scene.frame_current == 7 and saddle.location.length == 0


def test_poles_follow_and_targets_that_are_objects_are_keyed_off(source):
    stranger = make_rig(hooves="ik", extras=True)
    rig, names, post = stranger.rig, stranger.names, bpy.data.objects.new("Post", None)
    rig.pose.bones[names["LB_pastern"]].constraints[0].target = post
    step = rig.pose.bones[names["RB_pastern"]].constraints[0]
    step.pole_target, step.pole_subtarget = rig, names["RB_pole"]

    def bend(angle):
        step.pole_angle = angle
        return np.linalg.norm(
            bone_poses(rig, [names["RB_lower"]], [1])[0, 0, :3, 3] - rig.data.bones[names["RB_lower"]].head_local
        )

    bend(min(np.linspace(-np.pi, np.pi, 73), key=bend))
    (notice,) = retarget(source, rig).notices
    assert names["LB_pastern"] in notice and names["RB_pastern"] not in notice
    assert limb_angles(source, rig, names).max() < 15 and slide(stranger) < slide(own(source)) + 2


@pytest.mark.parametrize("animal", ["horse", "tall horse", "basic_quadruped"])
def test_rigify_is_keyed_on_its_controls(source, animal):
    rig = generate_horse()
    if animal != "horse":
        getattr(bpy.ops.object, f"armature_{animal.split()[-1]}_metarig_add")()
        metarig = bpy.context.object
        metarig.data.transform(Matrix.Diagonal((1, 0.9, 1.4, 1)) if "tall" in animal else Matrix.Scale(1.5, 4))
        bpy.ops.pose.rigify_generate()
        bpy.data.objects.remove(rig)
        rig = metarig.data.rigify_target_rig
    assert retarget(source, rig).notices == []
    keyed = {curve.group.name for curve in curves(rig)}
    assert {"root", "torso", "neck", "head"} <= keyed and not any(
        name[:4] in ("ORG-", "MCH-", "DEF-") for name in keyed
    )
    assert sum("_heel_ik" in name for name in keyed) == 4
    names = {part: bone.replace("ORG-", "DEF-") for part, bone in guess_map(rig).items()}
    assert limb_angles(source, rig, names, SEGMENTS[1:4]).mean() < (6 if "horse" in animal else 8)
    if "horse" in animal:
        feet = [rig.data.bones[names[f"{leg}_hoof"]] for leg in LEGS]
        assert slide(Stranger(rig, names, [(b.name, np.array([b.tail_local])) for b in feet])) < slide(own(source)) + 2
    tail = [
        bone_poses(each, [bones["tail"], bones["tail_tip"]], FRAMES)
        for each, bones in ((source, OWN_MAP), (rig, names))
    ]
    assert all((ends[:, 1, 2, 3] < ends[:, 0, 2, 3]).all() for ends in tail)


def test_the_horse_plays_a_stranger_s_action_with_its_hair(source, trot):
    stranger = make_rig(legs=1.3, posed=True, placement=Matrix.Rotation(1, 4, "Z"))
    there = retarget(source, stranger.rig).action
    stranger.rig.animation_data.action = None
    earlier = [source.animation_data.action, add_ik(source.users_collection[0])]
    bones = [OWN_MAP[f"{leg}_cannon"] for leg in LEGS]
    before = bone_poses(source, bones, FRAMES)[..., :3, 3]
    back = retarget(stranger.rig, source, action=there).action
    assert set(actions_of(source)) == {*earlier, back} and stranger.rig.animation_data.action is None
    after = bone_poses(source, bones, FRAMES)[..., :3, 3]
    assert np.abs(after - before - (after - before).mean((0, 1))).max() < 0.08 and slide(own(source)) < 2
    swings = [curve for curve in curves(source) if "TailHair_2" in curve.data_path]
    assert max(np.ptp([key.co.y for key in curve.keyframe_points]) for curve in swings) > 0.01


def test_another_hoofprint_horse_of_another_shape_is_a_rig_too(source, trot):
    shape = replace(
        trot.horse, joints=trot.horse.joints * (0.8, 1, 1.2), vertices=trot.horse.vertices * (0.8, 1, 1.2), hair=None
    )
    other = armature_of(add_horse(replace(trot, horse=shape), bpy.context.scene, name="Other"))
    assert retarget(source, other).notices == [] and limb_angles(source, other, OWN_MAP).mean() < 4
    del other["hoofprint_role"]
    assert {part: bone for part, bone in guess_map(other).items() if part in OWN_MAP} == OWN_MAP


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"LF_lower": "forearm"}, "no bone forearm, which the map gives for LF_lower"),
        ({"LF_lower": "RF_lower"}, "to both"),
        ({"LF_upper": "LF_lower", "LF_lower": "LF_upper"}, "is not below"),
        ({"LB_upper": "RB_upper", "RB_upper": "LB_upper"}, "is not on the left"),
        ({"hips": None}, "no bone for hips"),
    ],
)
def test_a_bad_map_is_refused_and_changes_nothing(source, change, message):
    stranger = make_rig()
    bones = guess_map(stranger.rig) | {part: stranger.names.get(bone, bone) for part, bone in change.items()}
    before = contents()
    with pytest.raises(HoofprintError, match=message):
        retarget(source, stranger.rig, {part: bone for part, bone in bones.items() if bone})
    assert contents() == before and not stranger.rig.animation_data


def test_a_biped_is_refused_by_its_bones(source):
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    human = bpy.context.object
    with pytest.raises(HoofprintError, match=r"no four legs: only those that end in \S+\.L and \S+\.R"):
        retarget(source, human)
    assert not human.animation_data
