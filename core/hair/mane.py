"""The length of a mane that lies on the neck. It makes no outline, so it is read where the colour changes."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..body.model import posed_skeleton
from ..body.skeleton import JOINT_NAMES, Part
from ..raster import vertex_normals
from ..result import Horse, Result
from ..video import Video
from .rigging import LOCK_ROWS, RIDGE, arcs_of, locks_of, points_at, rig_hair
from .swing import Skin, unit
from .views import CANVAS_PX, View, sample, seen_rows, views_of

PICTURES, PICTURE_PX = 3, 960
EARLY_SHARE = 0.1
"""Pictures are taken from the start of the clip, which spares decoding the rest."""
DEPTHS = np.linspace(0.035, 0.2, 34)
"""In withers heights from the crest: where the mane's edge is looked for."""
LEAST_CONTRAST, LEAST_EXPLAINED = 12.0, 0.35
"""Between mane and coat, in CIELAB; and the share of the neck's variance in colour that this must account for."""
LEAST_POINTS = 60
GROWTH_LIMITS = 0.3, 2.2
LYING_GAP = 0.008


def fit_mane(result: Result, video: Video) -> Horse:
    """With a mane and a forelock as long as the pictures show. Where they show no edge, the horse is unchanged."""
    horse = result.horse
    ridges = horse.vertices[locks_of(horse, Part.MANE)[..., RIDGE]] / horse.withers_height
    if (ridges[:, :, -1, 2] > ridges[:, :, 0, 2]).mean() > 0.5:  # it stands, and the motion's fit saw its outline
        return horse
    crest = KDTree(ridges[:, :, 0].mean(0))
    depths, nearest = crest.query(horse.vertices / horse.withers_height)
    middle = np.abs(np.asarray(nearest) / crest.n - 0.5) < 0.25
    neck = np.flatnonzero((horse.part == Part.SKIN) & middle & (depths > 0.015) & (depths < DEPTHS[-1] + 0.03))
    depths, rows = np.asarray(depths), _side_views(result)
    pictures = zip(views_of(result, rows), video.pictures(rows, PICTURE_PX), strict=True)
    found = [_edge_depth(result, view, picture, neck, depths[neck]) for view, picture in pictures]
    edges = [edge for edge in found if edge]
    if 2 * len(edges) <= len(found):
        return horse
    tips = locks_of(horse, Part.MANE)[..., -1].ravel()
    return grow_mane(horse, float(np.clip(np.median(edges) / np.median(depths[tips[middle[tips]]]), *GROWTH_LIMITS)))


def grow_mane(horse: Horse, factor: float) -> Horse:
    """Each lock slides along itself, and goes on straight past its tip, outside the skin."""
    vertices, skin = horse.vertices.copy(), Skin(rig_hair(horse).strands)
    for part, growth in ((Part.MANE, factor), (Part.FORELOCK, factor**0.5)):
        locks = np.concatenate(locks_of(horse, part))
        ridges = vertices[locks[:, RIDGE]]
        arcs = arcs_of(ridges)
        arcs = np.minimum(arcs, arcs[:, 1:2]) + growth * (arcs - arcs[:, 1:2]).clip(0)
        grown = points_at(ridges, arcs)
        gaps, normals = skin.gaps(grown)
        grown += normals * (np.minimum(skin.gaps(ridges)[0], LYING_GAP * horse.withers_height) - gaps).clip(0)
        vertices[locks] += (grown - ridges)[:, LOCK_ROWS]
    return replace(horse, vertices=vertices)


def _side_views(result: Result) -> np.ndarray:
    rows = seen_rows(result)
    rows = rows[: max(round(EARLY_SHARE * len(rows)), 1)]
    skeleton, neck = posed_skeleton(result.horse, result.motion, rows), JOINT_NAMES.index("Neck1")
    sights = unit(skeleton.joints[:, neck].numpy() - result.camera.T_world_camera[rows, :3, 3])
    merits = np.abs((sights * skeleton.Rs_world_joint[:, neck, :, 1].numpy()).sum(1)) * result.motion.confidence[rows]
    spells = np.array_split(np.arange(len(rows)), min(PICTURES, len(rows)))
    return rows[[spell[merits[spell].argmax()] for spell in spells]]


def _edge_depth(result: Result, view: View, picture: np.ndarray, neck: np.ndarray, depths: np.ndarray) -> float | None:
    """How far from the crest the neck's colour steps, if a step tells it better than a gradual shading does."""
    places = view.vertices[None, neck, :2]
    facing = vertex_normals(view.vertices, result.horse.faces)[neck, 2] < 0
    shown = facing & (sample(view.mask * view.sure, places)[0] > 0.8)
    if shown.sum() < LEAST_POINTS:
        return None
    crop, zoom = result.evidence.crops[view.row], picture.shape[1] / result.footage.width
    colours = sample(cv2.blur(picture, (3, 3)), zoom * (crop[:2] + places[:, shown] * crop[2] / CANVAS_PX))
    colours, depths = cv2.cvtColor(colours / np.float32(255), cv2.COLOR_RGB2Lab)[0], depths[shown]
    models = np.r_[depths < DEPTHS[:, None], depths[None]]
    models, colours = models - models.mean(1, keepdims=True), colours - colours.mean(0)
    spreads = (models**2).sum(1) + 1e-9
    contrasts = np.linalg.norm(models @ colours, axis=1) / spreads
    explained = contrasts**2 * spreads / ((colours**2).sum() + 1e-9)
    best, enough = explained[:-1].argmax(), max(LEAST_EXPLAINED, explained[-1])
    clear = best < len(DEPTHS) - 1 and contrasts[best] > LEAST_CONTRAST and explained[best] > enough
    return float(DEPTHS[best]) if clear else None
