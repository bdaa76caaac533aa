"""The backbone and the head together: what one look at a window of a picture shows."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from .adapters import merge_adapters
from .backbone import load_backbone
from .crops import cut
from .decoding import locate_landmarks
from .head import load_head


@dataclass(frozen=True)
class Sighting:
    """One row of `result.Evidence`, and where in the window there is any horse."""

    presence: np.ndarray
    crops: np.ndarray
    landmarks: np.ndarray
    landmark_confidence: np.ndarray
    landmark_depths: np.ndarray
    side_odds: np.ndarray
    headings: np.ndarray
    masks: np.ndarray
    any_horse: np.ndarray
    hidden: np.ndarray | None = None


class Network:
    def __init__(self, device: str) -> None:
        self.device = device
        self.backbone, self.head = merge_adapters(load_backbone()).to(device), load_head().to(device)

    @torch.inference_mode()
    def look(self, picture: np.ndarray, window: np.ndarray) -> Sighting:
        crop = torch.from_numpy(cut(picture, window))[None].to(self.device)
        prediction = self.head(self.backbone(crop), crop)
        found = locate_landmarks(prediction.heatmaps)

        def array(values: torch.Tensor) -> np.ndarray:
            return values[0].cpu().numpy()

        points = (window[:2] + window[2] * array(found.points)).astype(np.float32)
        in_frame = ((points >= 0) & (points <= picture.shape[1::-1])).all(1)
        return Sighting(
            presence=array(prediction.present.sigmoid()),
            crops=window.astype(np.float32),
            landmarks=points,
            landmark_confidence=array(found.sharpness * prediction.in_picture.sigmoid()) * in_frame,
            landmark_depths=array(prediction.depths),
            side_odds=array(found.side_odds),
            headings=array(prediction.headings.softmax(1)),
            masks=array((255 * prediction.mask.sigmoid()).round().byte()),
            hidden=array((255 * prediction.hidden.sigmoid()).round().byte()),
            any_horse=array(prediction.any_horse.sigmoid()),
        )


@cache
def load_network(device: str | None) -> Network:
    """Loaded once, and shared by all the jobs of a process."""
    return Network(device or ("cuda" if torch.cuda.is_available() else "cpu"))
