"""AniMoFormer's temporal transformer and decoder: from a clip's evidence to a guess at its motion."""
