"""The one error that users are meant to read."""


class HoofprintError(Exception):
    """A failure whose message names the file, the cause and the remedy. Shown with no traceback."""


class NoHorseError(HoofprintError):
    """These frames show no horse, though others of the footage may."""
