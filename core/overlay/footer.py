"""The bar beneath both panels: a legend, the frame's number, and the confidence over the whole clip."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..result import Result
from . import palette

HEIGHT, MARGIN = 36, 14
CHART_ROWS = slice(9, HEIGHT - 9)
COUNTER_WIDTH = 190


class Footer:
    def __init__(self, result: Result, width: int) -> None:
        self.result, self.font = result, ImageFont.load_default(15)
        bar = Image.new("RGB", (width, HEIGHT), palette.BAR)
        pen, x = ImageDraw.Draw(bar), MARGIN
        for label, colour in (("Left", palette.LEFT), ("Right", palette.RIGHT), ("Dots: detected", None)):
            if colour:
                pen.rectangle((x, HEIGHT // 2 - 5, x + 10, HEIGHT // 2 + 5), colour)
                x += 17
            pen.text((x, HEIGHT // 2), label, palette.TEXT, self.font, anchor="lm")
            x += int(pen.textlength(label, self.font)) + MARGIN
        self.bar = np.array(bar)
        self.chart_left, self.chart_width = x + MARGIN, width - x - MARGIN - COUNTER_WIDTH
        if result.footage.kind != "photo":
            self.bar[CHART_ROWS, self.chart_left :][:, : self.chart_width] = self._chart()

    def draw(self, row: int) -> np.ndarray:
        footage, confidence = self.result.footage, self.result.motion.confidence
        bar = Image.fromarray(self.bar)
        pen, seen = ImageDraw.Draw(bar), confidence[row] > 0
        status = f"{confidence[row]:.0%} sure" if seen else "not seen"
        if footage.kind != "photo":
            x = self.chart_left + (row + 0.5) / len(confidence) * self.chart_width
            pen.line((x, 5, x, HEIGHT - 6), palette.DOT, 2)
            status = f"Frame {footage.first_frame + row}   {status}"
        start = bar.width - COUNTER_WIDTH + MARGIN, HEIGHT // 2
        pen.text(start, status, palette.TEXT if seen else palette.UNSEEN, self.font, anchor="lm")
        return np.asarray(bar)

    def _chart(self) -> np.ndarray:
        """Green bars as high as the confidence, and red ones where the horse was not seen."""
        confidence, height = self.result.motion.confidence, CHART_ROWS.stop - CHART_ROWS.start
        filled = (confidence * height - np.arange(height)[::-1, None]).clip(0.12, 1)[..., None]
        chart = np.where(
            confidence[:, None] > 0, palette.BAR + filled * np.subtract(palette.SEEN, palette.BAR), palette.UNSEEN
        )
        return cv2.resize(chart.astype(np.uint8), (self.chart_width, height), interpolation=cv2.INTER_AREA)
