"""The rest of the shot, as up to three objects of loose vertices that stock Geometry Nodes play and draw.

`attributes` holds their Gaussians, `moments` gives those at the current frame, and `drawing` and `dots` show them.
`trees` joins those nodes, `build` adds the objects, `parts` finds them, and `looks` has their switches. `reading` and
`filming` hand them and the scene around them back to `core`.
"""
