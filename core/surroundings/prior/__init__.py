"""A learned distribution over the Gaussians that a keyframe shows, by Riemannian flow matching."""
