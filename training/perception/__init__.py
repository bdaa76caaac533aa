"""The recipe for the perception head. `docs/training.md` lists the steps."""
