"""The overlay's colours, in sRGB. Left and right are orange and blue, which colour-blind viewers can tell apart."""

LEFT = (255, 150, 50)
RIGHT = (60, 160, 255)
CLAY = (232, 232, 236)
HAIR = (150, 152, 164)
HORN = (70, 70, 80)
DOT = (255, 255, 255)

SKY = (226, 231, 238)
FLOOR = (196, 202, 210)

BAR = (24, 26, 31)
TEXT = (226, 228, 234)
SEEN = (104, 200, 140)
UNSEEN = (226, 72, 72)
