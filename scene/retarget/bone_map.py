"""Which bone of a rig plays which part of the body, and the preset file that says so."""

import json
from difflib import get_close_matches
from pathlib import Path

import bpy

from ...core.body.skeleton import LEGS
from ...core.drafts import drafts_of
from ...core.errors import HoofprintError

BoneMap = dict[str, str]
"""From parts to bones' names. A part that the rig lacks is left out."""
FORMAT, VERSION = "hoofprint-bone-map", 1
SEGMENTS = ("scapula", "upper", "lower", "cannon", "pastern", "hoof")
"""A leg, from the top."""
PARTS = (
    *("root", "hips", "chest", "neck", "head", "jaw", "L_ear", "R_ear", "tail", "tail_tip"),
    *(f"{leg}_{part}" for leg in LEGS for part in (*SEGMENTS[leg[1] == "B" :], "ik")),
)
OWN_MAP: BoneMap = {
    "root": "Root",
    "hips": "Pelvis",
    "chest": "Spine2",
    "neck": "Neck",
    "head": "Head",
    "jaw": "Mouth",
    "L_ear": "LEar",
    "R_ear": "REar",
    "tail": "Tail1",
    "tail_tip": "Tail5",
    "LF_scapula": "LScapula",
    "RF_scapula": "RScapula",
    **{
        f"{leg}_{segment}": leg + joint
        for leg in LEGS
        for segment, joint in zip(SEGMENTS[1:], ("Leg1", "Leg2", "Leg3", "Leg4", "Toe"), strict=True)
    },
}
"""Hoofprint's own armature."""


def leg_of(bones: BoneMap, leg: str) -> BoneMap:
    """By segment, from the top."""
    return {segment: bones[f"{leg}_{segment}"] for segment in SEGMENTS if f"{leg}_{segment}" in bones}


def check_map(bones: BoneMap, rig: bpy.types.Object) -> None:
    parts: dict[str, str] = {}
    for part, bone in bones.items():
        if part not in PARTS:
            raise HoofprintError(f"The map gives {bone} to {part}, which is no part. Use one of {', '.join(PARTS)}.")
        if bone not in rig.data.bones:
            near = "".join(f", perhaps {name}" for name in get_close_matches(bone, rig.data.bones.keys(), 1))
            raise HoofprintError(
                f"{rig.name} has no bone {bone}, which the map gives for {part}. Choose another{near}."
            )
        if {parts.setdefault(bone, part), part} not in ({part}, {"hips", "chest"}, {"tail", "tail_tip"}):
            raise HoofprintError(f"The map gives {bone} to both {parts[bone]} and {part}. Change or clear one.")
    for part in ("hips", "chest", *(f"{leg}_{segment}" for leg in LEGS for segment in ("upper", "lower"))):
        if part not in bones:
            raise HoofprintError(f"The map of {rig.name} has no bone for {part}. Choose one.")
    for leg in LEGS:
        if list(leg_of(bones, leg))[-1] == "lower":
            raise HoofprintError(f"The map of {rig.name} has no bone below {bones[f'{leg}_lower']}. Set {leg}_hoof.")


def load_map(path: Path) -> BoneMap:
    try:
        preset = json.loads(path.read_bytes(), object_pairs_hook=lambda pairs: _without_repeats(pairs, path))
    except OSError as error:
        raise HoofprintError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise HoofprintError(f"{path} is not JSON: {error}. Mend it, or save the map again.") from error
    if not isinstance(preset, dict) or preset.get("format") != FORMAT or not isinstance(preset.get("bones"), dict):
        raise HoofprintError(
            f'{path} is no bone map: it needs "format": "{FORMAT}" and "bones". Start from a saved one.'
        )
    if (version := preset.get("version")) != VERSION:
        raise HoofprintError(f"{path} has version {json.dumps(version)}, not {VERSION}. Mend it, or update Hoofprint.")
    for part, bone in preset["bones"].items():
        if part not in PARTS:
            raise HoofprintError(f"{path} names {part}, which is no part. Use one of {', '.join(PARTS)}.")
        if not isinstance(bone, str | None):
            raise HoofprintError(f"{path} gives {json.dumps(bone)} for {part}. Give one bone's name, in quotes.")
    return {part: bone for part, bone in preset["bones"].items() if bone}


def save_map(bones: BoneMap, path: Path, overwrite: bool = False) -> None:
    """Every part is listed, so that the empty ones can be filled in by hand."""
    preset = {"format": FORMAT, "version": VERSION, "bones": {part: bones.get(part, "") for part in PARTS}}
    with drafts_of([path], overwrite) as (draft,):
        draft.write_text(json.dumps(preset, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _without_repeats(pairs: list[tuple[str, object]], path: Path) -> dict[str, object]:
    merged = dict(pairs)
    if repeated := [key for key, value in pairs if merged[key] != value]:
        raise HoofprintError(f"{path} gives {repeated[0]} twice. Remove one.")
    return merged
