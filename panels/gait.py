"""The Gait panel."""

CLASSES = ()
