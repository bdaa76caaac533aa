"""The backbone and its heads together: what one look at a window of a picture shows."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from ..devices import chosen_device
from .adapters import merge_adapters
from .backbone import load_backbone
from .crops import cut
from .decoding import locate_landmarks
from .head import load_head
from .people import load_people_head, without_people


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
        self.people_head = load_people_head().to(device)

    def look(self, picture: np.ndarray, window: np.ndarray) -> Sighting:
        return self.read(cut(picture, window)[None], window[None], picture.shape[1::-1])[0]

    @torch.inference_mode()
    def read(self, crops: np.ndarray, windows: np.ndarray, size: tuple[int, ...]) -> list[Sighting]:
        """Crops that were cut under these windows from pictures of this width and height."""
        pixels = torch.from_numpy(crops).to(self.device)
        features = self.backbone(pixels)
        prediction, people = self.head(features, pixels), self.people_head(features, pixels)
        masks, hidden = without_people(prediction.mask.sigmoid(), prediction.hidden.sigmoid(), people)
        found = locate_landmarks(prediction.heatmaps)
        points = (windows[:, None, :2] + windows[:, None, 2:] * found.points.cpu().numpy()).astype(np.float32)
        in_frame = ((points >= 0) & (points <= size)).all(2)
        tensors = {
            "presence": prediction.present.sigmoid(),
            "landmark_confidence": found.sharpness * prediction.in_picture.sigmoid(),
            "landmark_depths": prediction.depths,
            "side_odds": found.side_odds,
            "headings": prediction.headings.softmax(1),
            "masks": (255 * masks).round().byte(),
            "hidden": (255 * hidden).round().byte(),
            "any_horse": prediction.any_horse.sigmoid(),
        }
        arrays = {name: values.cpu().numpy() for name, values in tensors.items()}
        arrays["landmark_confidence"] *= in_frame
        arrays |= {"crops": windows.astype(np.float32), "landmarks": points}
        return [Sighting(**{name: values[row] for name, values in arrays.items()}) for row in range(len(crops))]


@cache
def load_network(device: str | None) -> Network:
    """Loaded once, and shared by all the jobs of a process."""
    return Network(chosen_device(device))
