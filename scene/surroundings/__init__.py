"""The rest of the shot, as up to three objects of loose vertices that stock Geometry Nodes play and draw.

`attributes` holds their Gaussians, `moments` gives those at the current frame, and `drawing` shows them. `build` adds
the objects, `parts` finds them, and `looks` has their switches.
"""
