"""The recipe for Hoofprint's own horse: `python -m hoofprint.training.sculpt`.

Lengths in this package are thousandths of the withers height, with x to the head, y to the left and z up.
Only the left half is sculpted; the right is its mirror image.
"""
