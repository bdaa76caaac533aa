from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from looking import curves, part, vertices

from hoofprint.core.result_file import load_result
from hoofprint.scene.build import add_horse


def test_confidence_and_contacts_are_keyed_and_filled_frames_stand_out(result, scene):
    random = np.random.default_rng(0)
    sure, legs, contacts = (
        np.float32([0.5] * 4 + [0, 0] + [1] * 6),
        random.random((12, 4)),
        random.random((12, 4)) > 0.5,
    )
    motion = replace(result.motion, confidence=sure, leg_confidence=legs, contacts=contacts)
    add_horse(replace(result, motion=motion), scene, match_scene=True)
    armature = part("armature")
    for row in range(12):
        scene.frame_set(row + 1)
        shown = armature["confidence"], armature["confidence_RF"], armature["contact_LB"]
        assert shown == pytest.approx((sure[row], legs[row, 1], contacts[row, 2].item()))
    for curve in curves(armature):
        assert [key.co.x for key in curve.keyframe_points if key.type == "EXTREME"] == [5, 6]


def test_a_file_of_the_first_release_still_builds_a_scene(scene):
    """It holds a triangle at each joint, which moves half a metre a frame."""
    result = load_result(Path(__file__).with_name("version-1.hoofprint.npz"))
    assert (result.notices, result.motion.contacts, result.footage.slowdown) == ((), None, 1)
    add_horse(result, scene, match_scene=True)
    assert np.abs(vertices("mesh", 3) - result.horse.vertices - (1, 0, 0)).max() < 1e-5
    assert part("armature")["confidence"] == 0.5 and "contact_LF" not in part("armature")
    assert bpy.context.scene.render.fps == 25
