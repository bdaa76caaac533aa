"""The Render panel."""

CLASSES = ()
