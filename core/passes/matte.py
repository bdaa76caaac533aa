"""Where the footage shows the horse, its rider, whatever else moves, or their shadows."""

from dataclasses import replace

import numpy as np

from ..avatar.light import unshadowed
from ..body.model import posed_vertices
from ..camera.pinhole import Pinhole
from ..perception.crops import onto_picture
from ..result import Result, Splats, rows_of
from ..surroundings.drawing import drawn
from ..surroundings.moments import joined, moving_at, saddle_at
from ..surroundings.pictures import blurred, grown
from ..surroundings.shadow import cast_on_floor

MARGIN, FEATHER = 0.05, 0.04
"""In withers heights at the horse's distance: how far the matte is whole around them, and then takes to fade."""
FAINTEST = 0.2
"""An alpha or a mask from which a pixel counts as covered."""
NO_SHADOW = 0.97
"""A shade that is lighter leaves nothing to take out."""
UP = np.array([0, 0, 1], np.float32)


def matte_of(result: Result, row: int, camera: Pinhole, keep_others: bool) -> np.ndarray:
    """[height, width] From 0 to 1. `camera` is the footage's in this row, at any size."""
    horse, evidence = result.horse, result.evidence
    vertices = posed_vertices(horse, result.motion, [row])[0]
    covered = drawn(_splats_to_cover(result, row, vertices, keep_others), camera)[1] > FAINTEST
    for mesh in (vertices, cast_on_floor(vertices, UP)):  # it keeps the sky's light from the ground beneath it
        covered |= np.isfinite(camera.mesh_depths(mesh, horse.faces))
    if evidence.presence[row]:
        window = evidence.crops[row] * camera.size[0] / result.footage.width
        covered |= onto_picture(evidence.masks[row], window, camera.size) > 255 * FAINTEST
    distance = np.linalg.norm(result.motion.pelvis_positions[row] - camera.eye)
    height_px = min(float(horse.withers_height * camera.focal_px / distance), max(camera.size))
    margin, feather = max(MARGIN * height_px, 1.5), max(FEATHER * height_px, 1.5)
    return (1.1 * blurred(grown(covered, margin + feather / 2), feather / 3) - 0.05).clip(0, 1)


def _splats_to_cover(result: Result, row: int, vertices: np.ndarray, keep_others: bool) -> Splats:
    """The movers, their shadows on the ground, and the static Gaussians in the horse's shadow."""
    surroundings = result.surroundings
    assert surroundings
    static, sun = surroundings.static, surroundings.towards_sun
    parts = [rows_of(static, slice(0))]
    if surroundings.rider:
        parts.append(moving_at(surroundings.rider, row, saddle_at(result, [row])[0]))
    if surroundings.others and not keep_others:
        parts.append(moving_at(surroundings.others, row))
    if surroundings.shades[row].min() < NO_SHADOW:
        parts += [replace(part, means=cast_on_floor(part.means, sun)) for part in parts]
        parts.append(rows_of(static, unshadowed(static.means, vertices, result.horse.faces, sun) == 0))
    return joined(parts)
