"""Recipes for the body and the networks. Not part of the extension."""
