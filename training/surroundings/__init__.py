"""The recipe for the surroundings' prior."""
