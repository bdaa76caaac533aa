"""The bar beneath both panels: a legend, the frame's number, and the confidence over the whole clip.

Each leg has a strip that is thick while its hoof is planted, and as bright as that leg is sure.
"""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..result import Result
from . import palette

HEIGHT, MARGIN = 76, 14
LINE = 15
"""The middle of the first line, which holds the legend, the whole horse's chart and the counter."""
CHART_ROWS = slice(LINE - 9, LINE + 9)
LEG_TOPS, LEG_HEIGHT = range(28, HEIGHT - 8, 11), 9
LEG_LABELS = ("Left fore", "Right fore", "Left hind", "Right hind")
COUNTER_WIDTH = 190


class Footer:
    def __init__(self, result: Result, width: int) -> None:
        self.result, self.font = result, ImageFont.load_default(15)
        bar = Image.new("RGB", (width, HEIGHT), palette.BAR)
        pen, x = ImageDraw.Draw(bar), MARGIN
        for label, colour in (("Left", palette.LEFT), ("Right", palette.RIGHT), ("Dots: detected", None)):
            if colour:
                pen.rectangle((x, LINE - 5, x + 10, LINE + 5), colour)
                x += 17
            pen.text((x, LINE), label, palette.TEXT, self.font, anchor="lm")
            x += int(pen.textlength(label, self.font)) + MARGIN
        self.small_font = ImageFont.load_default(11)
        self.legs = list(zip(LEG_TOPS, LEG_LABELS, 2 * (palette.LEFT, palette.RIGHT), strict=True))
        if result.motion.leg_confidence is None:
            self.legs = []
        for top, label, colour in self.legs:
            pen.text((x + MARGIN // 2, top + LEG_HEIGHT // 2), label, colour, self.small_font, anchor="rm")
        self.bar = np.array(bar)
        self.chart_left, self.chart_width = x + MARGIN, width - x - MARGIN - COUNTER_WIDTH
        if result.footage.kind != "photo":
            charts = self.bar[:, self.chart_left :][:, : self.chart_width]
            charts[CHART_ROWS] = self._chart()
            for leg, (top, _, colour) in enumerate(self.legs):
                charts[top : top + LEG_HEIGHT] = self._strip(leg, colour)

    def draw(self, row: int) -> np.ndarray:
        footage, confidence = self.result.footage, self.result.motion.confidence
        bar = Image.fromarray(self.bar)
        pen, seen = ImageDraw.Draw(bar), confidence[row] > 0
        status = f"{confidence[row]:.0%} sure" if seen else "filled in"
        if footage.kind != "photo":
            x = self.chart_left + (row + 0.5) / len(confidence) * self.chart_width
            pen.line((x, 5, x, HEIGHT - 6), palette.DOT, 2)
            status = f"Frame {footage.first_frame + row}   {status}"
        start = bar.width - COUNTER_WIDTH + MARGIN, LINE
        pen.text(start, status, palette.TEXT if seen else palette.UNSEEN, self.font, anchor="lm")
        for leg, (top, _, colour) in enumerate(self.legs if seen else []):
            sure, planted = self._leg(leg)
            state = f"{sure[row]:.0%} sure" + ("   planted" if planted[row] else "")
            pen.text((start[0], top + LEG_HEIGHT // 2), state, colour, self.small_font, anchor="lm")
        return np.asarray(bar)

    def _leg(self, leg: int) -> tuple[np.ndarray, np.ndarray]:
        """[frames] Its confidence, and whether it is planted."""
        sure, contacts = self.result.motion.leg_confidence, self.result.motion.contacts
        assert sure is not None
        return sure[:, leg], np.zeros(len(sure), bool) if contacts is None else contacts[:, leg].astype(bool)

    def _strip(self, leg: int, colour: tuple[int, int, int]) -> np.ndarray:
        sure, planted = self._leg(leg)
        drawn = planted | (np.abs(np.arange(LEG_HEIGHT) - LEG_HEIGHT // 2) < 1)[:, None]
        return self._stretched(palette.BAR + (drawn * (0.2 + 0.8 * sure))[..., None] * np.subtract(colour, palette.BAR))

    def _stretched(self, chart: np.ndarray) -> np.ndarray:
        return cv2.resize(chart.astype(np.uint8), (self.chart_width, len(chart)), interpolation=cv2.INTER_AREA)

    def _chart(self) -> np.ndarray:
        """Green bars as high as the confidence, and red ones where the horse was not seen."""
        confidence, height = self.result.motion.confidence, CHART_ROWS.stop - CHART_ROWS.start
        filled = (confidence * height - np.arange(height)[::-1, None]).clip(0.12, 1)[..., None]
        chart = np.where(
            confidence[:, None] > 0, palette.BAR + filled * np.subtract(palette.SEEN, palette.BAR), palette.UNSEEN
        )
        return self._stretched(chart)
