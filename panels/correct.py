"""The Correct panel."""

CLASSES = ()
