"""What a new scene gets beside the horse: a floor, daylight, render settings and a first view."""

import bpy

from .daylight import HORIZON, daylight_on, new_sky, new_sun
from .nodes import Graph, new_shader
from .roles import horses_in

STAGE = "hoofprint_stage"
"""The custom property that marks the collection with the floor and the sun."""
FLOOR, FLOOR_RADIUS_M = "Floor", 2000.0
FLOOR_COLOURS = (0.33, 0.28, 0.205, 1.0), (0.36, 0.31, 0.23, 1.0)
HAZE_SLOPE, HAZE_M = 0.035, (25.0, 100.0)
"""The floor fades into the sky where it is seen this flat, and this far away."""
USUAL_FILTER_PX, SHARP_FILTER_PX = 1.5, 1.0
"""The width of Cycles' pixel filter. Surroundings are as soft as their footage already."""


def add_stage(scene: bpy.types.Scene) -> None:
    daylight = daylight_on(horses_in(scene)[0])
    stage = bpy.data.collections.new("Stage")
    stage[STAGE] = True
    stage.objects.link(new_floor())
    stage.objects.link(new_sun(daylight))
    scene.collection.children.link(stage)
    scene.world = new_sky(daylight)
    use_quick_cycles(scene, samples=16)
    scene.render.filepath = "//{blend_name}-frames/"


def stage_of(scene: bpy.types.Scene) -> bpy.types.Collection | None:
    return next((each for each in scene.collection.children_recursive if each.get(STAGE)), None)


def fit_stage(scene: bpy.types.Scene, surrounded: bool) -> None:
    """A scene with a stage has no floor among surroundings, whose ground it would cut in half."""
    if stage := stage_of(scene):
        scene.cycles.filter_width = SHARP_FILTER_PX if surrounded else USUAL_FILTER_PX
        for floor in (part for part in stage.objects if part.name.startswith(FLOOR)):
            floor.hide_render = floor.hide_viewport = surrounded


def use_quick_cycles(scene: bpy.types.Scene, samples: int) -> None:
    scene.render.engine = "CYCLES"  # EEVEE needs a graphics driver, which a render node may lack
    scene.render.dither_intensity = 0  # it would add grain to the coat
    cycles = scene.cycles
    cycles.samples, cycles.preview_samples, cycles.max_bounces = samples, 16, 2
    cycles.denoising_prefilter, cycles.denoising_quality = "NONE", "FAST"  # a fifth of the time of the defaults


def new_floor() -> bpy.types.Object:
    """Squares of one metre show the scale and the travel."""
    mesh = bpy.data.meshes.new("Floor")
    corners = [(x * FLOOR_RADIUS_M, y * FLOOR_RADIUS_M, 0) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    mesh.from_pydata(corners, [], [(0, 1, 2, 3)])
    material, graph = new_shader(bpy.data.materials, "Floor")
    place = graph.node("ShaderNodeTexCoord").outputs["Object"]
    squares = graph.node("ShaderNodeTexChecker", graph.vector("ADD", place, (0, 0, 0.5)), *FLOOR_COLOURS, 1.0)
    lit, hazy = graph.node("ShaderNodeBsdfDiffuse", squares), graph.node("ShaderNodeEmission", HORIZON)
    graph.output("ShaderNodeOutputMaterial", graph.node("ShaderNodeMixShader", _haze(graph), lit, hazy))
    material.cycles.emission_sampling = "NONE"  # the haze is no lamp
    mesh.materials.append(material)
    floor = bpy.data.objects.new(FLOOR, mesh)
    floor.display_type = "WIRE"  # a solid floor would hide the footage in the viewport
    return floor


def open_on_footage() -> None:
    """Have the file open on the view through the camera, in every workspace."""
    for screen in bpy.data.screens:
        for area in screen.areas:
            if area.type == "VIEW_3D":
                look_through_camera(area.spaces[0])


def look_through_camera(view: bpy.types.SpaceView3D) -> None:
    """Show the textured horse over its footage."""
    view.region_3d.view_perspective, view.region_3d.view_camera_zoom = "CAMERA", 20
    view.shading.color_type = "TEXTURE"


def _haze(graph: Graph) -> bpy.types.Node:
    slope = graph.components(graph.node("ShaderNodeNewGeometry").outputs["Incoming"])[2]
    distance = graph.node("ShaderNodeCameraData").outputs["View Distance"]
    flat = graph.node("ShaderNodeMapRange", slope, 0, HAZE_SLOPE, 1, 0, interpolation_type="SMOOTHSTEP")
    far = graph.node("ShaderNodeMapRange", distance, *HAZE_M, interpolation_type="SMOOTHSTEP")
    return graph.math("MULTIPLY", flat, far)
