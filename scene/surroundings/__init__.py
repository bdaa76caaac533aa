"""The rest of the shot, as up to three objects of loose vertices that stock Geometry Nodes play and draw.

`attributes` holds their Gaussians, `moments` gives those at the current frame, and `drawing` and `dots` show them.
`build` adds the objects, `parts` finds them, `looks` has their switches, and `reading` hands them back to `core`.
"""
