"""A sun and a sky like those that lit the horse in its footage."""

from dataclasses import dataclass
from math import pi, radians

import bpy
import numpy as np
from mathutils import Euler, Vector

from .nodes import new_shader
from .roles import armature_of, find_camera
from .splats.switches import is_switchable, modifier_of

HORIZON, ZENITH = (0.70, 0.76, 0.82, 1.0), (0.27, 0.44, 0.74, 1.0)
EXPOSURE = 1.4
"""The colour that sun and sky together give a white floor. Estimates come near it, unless the coat is very dark."""
SUN_SHARES = 0.35, 0.75
"""The least and the most of that which comes from the sun: the horse always has a shadow, and it is never black."""
SUN_WIDTHS = radians(25), radians(3)
"""At those shares. A weak sun is behind cloud."""
LOWEST_SUN = 0.35
"""The sine of its elevation."""


@dataclass(frozen=True)
class Daylight:
    """Its fields are those of `core.result.Light`."""

    towards_sun: np.ndarray
    sun: np.ndarray
    sky: np.ndarray

    @property
    def sun_share(self) -> float:
        direct = self.sun.mean() * self.towards_sun[2]
        return float(np.clip(direct / (direct + self.sky.mean()), *SUN_SHARES))


def daylight_on(horse: bpy.types.Collection) -> Daylight:
    """The estimate that shades its splats. Without one, a sun over the shoulder of whoever filmed it."""
    nodes = modifier_of(horse).node_group.nodes if is_switchable(horse) else ()
    if shadow_ray := next((node for node in nodes if node.type == "RAYCAST"), None):
        stores = (node for node in nodes if node.type == "STORE_NAMED_ATTRIBUTE")
        diffuse = _source(next(node for node in stores if node.inputs["Name"].default_value == "diffuse"), "Value")
        towards_sun = armature_of(horse).matrix_world.to_3x3() @ Vector(
            shadow_ray.inputs["Ray Direction"].default_value
        )
        sun, sky = diffuse.inputs[1].default_value, _source(_source(diffuse, 2), 1).inputs[0].default_value
    else:
        camera = find_camera(horse)
        turn = camera.matrix_world.to_euler().z if camera else 0
        towards_sun = Euler((radians(45), 0, turn - radians(35))).to_matrix().col[2]
        sun, sky = (1.2, 1.13, 1.0), (0.48, 0.55, 0.66)
    towards_sun = towards_sun.normalized()
    towards_sun.z = max(towards_sun.z, LOWEST_SUN)
    return Daylight(np.array(towards_sun.normalized()), np.array(sun), np.array(sky))


def new_sun(daylight: Daylight) -> bpy.types.Object:
    light = bpy.data.lights.new("Sun", "SUN")
    light.color = daylight.sun / daylight.sun.max()
    light.energy = pi * EXPOSURE * daylight.sun_share / (daylight.towards_sun[2] * np.mean(light.color))
    light.angle = np.interp(daylight.sun_share, SUN_SHARES, SUN_WIDTHS)
    sun = bpy.data.objects.new("Sun", light)
    sun.rotation_euler = Vector(daylight.towards_sun).to_track_quat("Z", "Y").to_euler()
    sun.location = 5 * daylight.towards_sun
    return sun


def new_sky(daylight: Daylight) -> bpy.types.World:
    """The camera sees a gradient, but the light is even, which leaves an open floor free of grain."""
    world, graph = new_shader(bpy.data.worlds, "Sky")
    height = graph.components(graph.node("ShaderNodeTexCoord"))[2]
    gradient = graph.node("ShaderNodeValToRGB", height)
    low, high = gradient.color_ramp.elements
    low.color, high.color, high.position = HORIZON, ZENITH, 0.3
    tint, strength = (*daylight.sky / daylight.sky.mean(), 1), EXPOSURE * (1 - daylight.sun_share)
    light, seen = graph.node("ShaderNodeBackground", tint, strength), graph.node("ShaderNodeBackground", gradient)
    graph.output(
        "ShaderNodeOutputWorld", graph.node("ShaderNodeMixShader", graph.node("ShaderNodeLightPath"), light, seen)
    )
    world.cycles.sampling_method = "NONE"  # every shadow ray goes to the sun
    return world


def _source(node: bpy.types.Node, socket: int | str) -> bpy.types.Node:
    return node.inputs[socket].links[0].from_node
