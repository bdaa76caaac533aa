"""Evidence with the user's own masks and landmarks in it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..result import Evidence, Footage
from ..settings import Settings
from .corrections import Corrections
from .deeplabcut import read_labels
from .landmarks import with_landmarks
from .masks import read_masks, with_masks


class Overridden(NamedTuple):
    evidence: Evidence
    masks: np.ndarray
    """[frames] True where the mask is the user's."""
    landmarks: np.ndarray
    """[frames, landmarks] Likewise."""
    notices: tuple[str, ...]

    @property
    def rows(self) -> np.ndarray:
        """[frames] True where anything is."""
        return self.masks | self.landmarks.any(1)


def check_overrides(footage: Footage, files: Settings) -> None:
    """Refuse a bad file before the long work."""
    if files.masks:
        next(read_masks(Path(files.masks), footage, files.masks_start))
    if files.landmarks:
        read_labels(Path(files.landmarks))


def overridden(evidence: Evidence, footage: Footage, files: Settings | Corrections) -> Overridden:
    masks, landmarks = np.zeros(len(evidence.presence), bool), np.zeros(evidence.landmarks.shape[:2], bool)
    notices = ()
    if files.masks:
        evidence, masks = with_masks(evidence, footage, Path(files.masks), files.masks_start)
    if files.landmarks:
        evidence, landmarks, unknown = with_landmarks(evidence, footage, Path(files.landmarks))
        if unknown:
            notices = (f"{Path(files.landmarks).name} has body parts that were not used: {', '.join(unknown)}.",)
    return Overridden(evidence, masks, landmarks, notices)
