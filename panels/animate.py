"""The Animate panel."""

CLASSES = ()
