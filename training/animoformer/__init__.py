"""Train `core.animoformer`. `docs/animoformer.md` gives the steps."""
