"""What a new scene gets beside the horse: a floor, daylight, render settings and a first view."""

from math import radians

import bpy

from .nodes import new_shader

FLOOR_RADIUS_M = 2000.0
FLOOR_COLOURS = (0.42, 0.33, 0.22, 1.0), (0.46, 0.365, 0.245, 1.0)
HORIZON, ZENITH = (0.72, 0.76, 0.80, 1.0), (0.30, 0.45, 0.72, 1.0)


def add_stage(scene: bpy.types.Scene) -> None:
    stage = bpy.data.collections.new("Stage")
    stage.objects.link(_floor())
    stage.objects.link(_sun(scene.camera))
    scene.collection.children.link(stage)
    scene.world = _sky()
    scene.render.engine = "CYCLES"  # EEVEE needs a graphics driver, which a render node may lack
    scene.cycles.samples = scene.cycles.preview_samples = 16
    scene.cycles.max_bounces = 4
    scene.render.dither_intensity = 0  # it would add grain to the coat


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


def _floor() -> bpy.types.Object:
    """Squares of one metre show the scale and the travel."""
    mesh = bpy.data.meshes.new("Floor")
    corners = [(x * FLOOR_RADIUS_M, y * FLOOR_RADIUS_M, 0) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    mesh.from_pydata(corners, [], [(0, 1, 2, 3)])
    material, graph = new_shader(bpy.data.materials, "Floor")
    mid_cell = graph.vector("ADD", graph.node("ShaderNodeNewGeometry"), (0, 0, 0.5))
    squares = graph.node("ShaderNodeTexChecker", mid_cell, *FLOOR_COLOURS, 1.0)
    graph.output("ShaderNodeOutputMaterial", graph.node("ShaderNodeBsdfDiffuse", squares))
    mesh.materials.append(material)
    floor = bpy.data.objects.new("Floor", mesh)
    floor.display_type = "WIRE"  # a solid floor would hide the footage in the viewport
    return floor


def _sun(camera: bpy.types.Object) -> bpy.types.Object:
    """Over the camera's shoulder, so that the side which the footage shows is lit."""
    light = bpy.data.lights.new("Sun", "SUN")
    light.energy, light.angle = 2.5, radians(8)
    light.color = 1.0, 0.94, 0.84
    sun = bpy.data.objects.new("Sun", light)
    sun.rotation_euler = radians(45), 0, camera.matrix_world.to_euler().z - radians(35)
    return sun


def _sky() -> bpy.types.World:
    world, graph = new_shader(bpy.data.worlds, "Sky")
    height = graph.node("ShaderNodeSeparateXYZ", graph.node("ShaderNodeTexCoord")).outputs["Z"]
    gradient = graph.node("ShaderNodeValToRGB", height)
    low, high = gradient.color_ramp.elements
    low.color, high.color, high.position = HORIZON, ZENITH, 0.35
    graph.output("ShaderNodeOutputWorld", graph.node("ShaderNodeBackground", gradient))
    return world
