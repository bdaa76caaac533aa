import json
import time

import bpy
import numpy as np
from looking import part

from hoofprint.core.body.skeleton import Part
from hoofprint.scene.build import add_horse
from hoofprint.scene.texture import packed_image


def test_each_part_has_its_finish(result, scene):
    add_horse(result, scene)
    mesh, parts = part("mesh").data, result.horse.part[result.horse.faces]
    names = np.array([mesh.materials[face.material_index].name for face in mesh.polygons])
    finishes = {Part.SKIN: "Coat", Part.HOOF: "Hoof", Part.EYE: "Eye", Part.MANE: "Hair", Part.TAIL: "Hair"}
    for kind, finish in finishes.items():
        assert set(names[(parts == kind).all(axis=1)]) == {f"Horse {finish}"}


def test_a_2k_texture_packs_fast_and_without_loss(scene):
    texture = np.random.default_rng(0).integers(256, size=(2048, 2048, 3), dtype=np.uint8)
    start = time.process_time()
    image = packed_image(texture, "Coat")
    assert time.process_time() - start < 0.7
    image.pixels.foreach_get(stored := np.empty(2048 * 2048 * 4, np.float32))
    assert np.array_equal((stored.reshape(2048, 2048, 4)[::-1, :, :3] * 255).round(), texture)


def test_gltf_and_fbx_carry_the_texture_as_base_colour(sunny, scene, tmp_path):
    add_horse(sunny, scene)
    for each in scene.objects:
        each.select_set(each == part("mesh"))
    png = bpy.data.images["Horse Coat"].packed_file.data
    bpy.ops.export_scene.gltf(
        filepath=str(tmp_path / "horse"), export_format="GLTF_SEPARATE", use_selection=True, export_animations=False
    )
    gltf = json.loads((tmp_path / "horse.gltf").read_text())
    assert ["baseColorTexture" in each["pbrMetallicRoughness"] for each in gltf["materials"]] == [True] * 4
    assert [(tmp_path / image["uri"]).read_bytes() for image in gltf["images"]] == [png]
    bpy.ops.export_scene.fbx(
        filepath=str(tmp_path / "horse.fbx"), use_selection=True, bake_anim=False, path_mode="COPY", embed_textures=True
    )
    assert png in (fbx := (tmp_path / "horse.fbx").read_bytes()) and b"DiffuseColor" in fbx
