"""Motion carried from one four-legged armature to another."""
