from types import SimpleNamespace

import bpy
import pytest
from looking import contents

from hoofprint.scene.picking import footage_scene, pixel_under


def test_a_click_gives_the_pixel_under_it_and_leaves_nothing_behind(result, scene):
    before = contents()
    with footage_scene(result.footage) as shown, bpy.context.temp_override(scene=shown):
        assert (shown.frame_start, shown.frame_end) == (4, 15)
        lens = shown.camera.calc_matrix_camera(shown.view_layers[0].depsgraph, x=400, y=400)
        view = SimpleNamespace(perspective_matrix=lens @ shown.camera.matrix_world.inverted())
        region = SimpleNamespace(x=50, y=20, width=400, height=400, data=view)  # the picture is 225 high in it
        assert pixel_under(shown, region, (150, 320), result.footage) == pytest.approx((40.2, 4.8))
        assert pixel_under(shown, region, (150, 340), result.footage) is None
    assert contents() == before
