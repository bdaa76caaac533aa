"""Actions that are made from others."""
