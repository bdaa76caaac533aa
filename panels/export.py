"""The Export panel."""

CLASSES = ()
