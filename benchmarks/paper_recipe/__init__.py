"""4DEquine's post-optimisation on our horse and our evidence: the baseline for our solver."""
