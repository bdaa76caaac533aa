"""The clean plate and the depth pass, drawn from the surroundings by our own rasteriser.

Blender describes each frame of its scene in `frames`. `plate`, with its `matte`, and `depth` draw those, and `writing`
stores the pictures.
"""
