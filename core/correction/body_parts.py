"""Which of our landmarks a body part of someone else's labels is."""

import re

from ..body.skeleton import PUBLIC_LANDMARKS

SIDES = {"left": "L", "l": "L", "right": "R", "r": "R", "near": "near", "off": "far", "far": "far"}
ENDS = {"front": "fore", "fore": "fore", "f": "fore", "hind": "hind", "back": "hind", "rear": "hind", "h": "hind"}
PARTS = {
    **{name.partition(".")[0].replace("_", ""): name.partition(".")[0] for name in PUBLIC_LANDMARKS},
    **dict.fromkeys(("muzzle", "snout"), "nose"),
    **dict.fromkeys(("tailroot", "rootoftail", "baseoftail", "tailhead", "dock"), "tail_base"),
    **dict.fromkeys(("knee", "foreknee", "forecarpus"), "carpus"),
    **dict.fromkeys(("hindknee", "hindhock", "tarsus"), "hock"),
    **{end + foot: f"{end}_hoof" for end in ("fore", "hind") for foot in ("foot", "paw")},
    "wither": "withers",
}
_WORDS = "|".join(sorted((word for word in (*SIDES, *ENDS) if len(word) > 1), key=len, reverse=True))


def landmark_of(body_part: str) -> tuple[str, str] | None:
    """Its name without a side, and "L", "R", "near", "far" or "". Near is the camera's side, as in Horse-10."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", body_part).lower()
    text = re.sub(r"(?<![a-z])([lr])([fh])(?![a-z])", r"\1 \2", text)
    words = re.findall(f"{_WORDS}|[a-z]+", text)
    sides, ends = ([meanings[word] for word in words if word in meanings] for meanings in (SIDES, ENDS))
    name = PARTS.get("".join([*ends, *(word for word in words if word not in SIDES and word not in ENDS)]))
    if name is None or re.search(r"\d", text):
        return None
    return (name, "") if name in PUBLIC_LANDMARKS else (name, sides[0] if sides else "near")
