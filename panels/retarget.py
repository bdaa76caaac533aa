"""The Retarget panel."""

CLASSES = ()
