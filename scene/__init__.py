"""Turns a result into plain Blender data. Uses bpy and numpy, never torch."""
