"""Seeded, labelled pictures and clips of our own horse. Lengths are in withers heights unless a name says metres."""
