"""A Gaussian over shapes: where real horses lie, stretched towards the breeds that the photos lack."""

import numpy as np

from ...core.body.model import load_body

BREED_SHARE = 0.2
USUAL_LIMIT = 4.0
UNSEEN_VARIANCE = 0.4
"""A side view tells nothing of widths, so every direction keeps at least this much."""


def shape_prior(fitted: np.ndarray) -> dict[str, np.ndarray]:
    """From [horses, directions] fits. With none, the body's own estimate of each direction's spread stands."""
    breeds = load_body().breed_shapes.double().numpy()
    identity = np.eye(breeds.shape[1])
    mean = fitted.mean(0) if len(fitted) else np.zeros(len(identity))
    covariance = np.cov(fitted.T) + UNSEEN_VARIANCE * identity if len(fitted) else identity
    covariance = covariance + BREED_SHARE * (breeds - mean).T @ (breeds - mean) / len(breeds)
    limits = np.stack([breeds.min(0).clip(max=-USUAL_LIMIT), breeds.max(0).clip(min=USUAL_LIMIT)])
    return {"shape_mean": mean, "shape_precision": np.linalg.inv(covariance), "shape_limits": limits}
