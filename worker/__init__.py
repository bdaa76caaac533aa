"""The process in which `core` runs, outside Blender's Python. Standard library only, and never bpy.

Blender writes one JSON object a line to the worker's standard input:

    {"job": "prepare"}
    {"job": "describe", "footage": PATH, "settings": Settings.to_json(), "whole": BOOLEAN}
    {"job": "reconstruct", "footage": PATH, "settings": Settings.to_json(), "result": PATH}
    {"job": "resolve", "raw": PATH, "corrections": Corrections.to_json(), "result": PATH}
    {"job": "gait", "visits": [{"name": TEXT, "result": PATH, "rejected_rows": [ROW]}], "folder": PATH,
     "overwrite": BOOLEAN}
    {"job": "surroundings", "solve": PATH, "footage": PATH, "settings": Settings.to_json(), "result": PATH}
    {"job": "plate", "result": PATH, "frames": [PATH], "outputs": [PATH], "hide_below": NUMBER, "footage": PATH or "",
     "fps": NUMBER}
    {"job": "depth", "result": PATH, "frames": [PATH], "outputs": [PATH], "hide_below": NUMBER, "metres": NUMBER}

For each, the worker writes any number of `{"stage": LABEL, "fraction": 0 to 1}` to its standard output, then
`{"done": ANSWER}` or `{"error": MESSAGE}`. The answer is null, for "describe" the fields of a `Footage`, and for "gait"
the page and each visit's strides. The worker exits as soon as its input closes, so it cannot outlive Blender.
"""
