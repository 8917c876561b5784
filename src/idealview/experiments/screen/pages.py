"""Screens of words and small pictures, drawn as grey levels."""

import math
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from idealview.experiments.screen.window import Levels

_INK, _FAINT_INK, _WHITE = 0, 70, 255
_LINE_SPACING = 1.45


def strip_height(height: int) -> int:
    """The height of the strips, at the top and the bottom, that hold captions."""
    return height // 14


class Page:
    """A screen under construction. Places and sizes are shares of the screen's height."""

    def __init__(self, width: int, height: int, background: int, font: Path) -> None:
        self._width, self._height, self._background, self._font = width, height, background, font
        self._image = Image.new("L", (width, height), background)
        self._draw = ImageDraw.Draw(self._image)

    def cropped(self) -> tuple[Levels, tuple[int, int]]:
        """The part that is not background, and its top left corner."""
        box = self._image.point(lambda level: level != self._background).getbbox() or (0, 0, 2, 2)
        return np.asarray(self._image.crop(box)), (box[1], box[0])

    def words(self, text: str, at: float = 0.48, room: float = 0.76) -> "Page":
        """Centred lines, made smaller until they fit the `room`."""
        width = min(0.86 * self._width, 1.2 * self._height)
        self._write(text, self._width / 2, at * self._height, width, room * self._height)
        return self

    def caption(self, text: str, over_pixels: int | None = None) -> "Page":
        """A line at the top, or just over a centred picture of this height."""
        strip = strip_height(self._height)
        bottom = strip if over_pixels is None else (self._height - over_pixels) // 2
        self._write(text, self._width / 2, bottom - strip / 2, 0.96 * self._width, strip)
        return self

    def footer(self, text: str) -> "Page":
        strip = strip_height(self._height)
        middle = self._height - strip / 2
        self._write(text, self._width / 2, middle, 0.96 * self._width, strip, 0.026, _FAINT_INK)
        return self

    def cross(self) -> "Page":
        arm, half = self._height // 70, max(self._height // 700, 1)
        x, y = self._width // 2, self._height // 2
        self._draw.rectangle((x - arm, y - half, x + arm - 1, y + half - 1), _INK)
        self._draw.rectangle((x - half, y - arm, x + half - 1, y + arm - 1), _INK)
        return self

    def progress(self, share: float) -> "Page":
        left, length = 0.25 * self._width, 0.5 * self._width
        top, bottom = 0.66 * self._height, 0.68 * self._height
        self._draw.rectangle((left, top, left + length, bottom), outline=_FAINT_INK)
        self._draw.rectangle((left, top, left + share * length, bottom), _FAINT_INK)
        return self

    def choices(
        self, labels: Sequence[str], keys: Sequence[str], pictures: Sequence[Levels] = ()
    ) -> "Page":
        """A grid of answers, each with its key and, if there are any, its picture."""
        columns = min(len(labels), max(6, math.ceil(math.sqrt(3.3 * len(labels)))))
        rows = math.ceil(len(labels) / columns)
        columns = math.ceil(len(labels) / rows)
        cell = min(0.94 * self._width / columns, 0.3 * self._height)
        if pictures:
            cell = min(cell, 0.52 * self._height / rows)
            side, line = int(0.9 * cell), 0.2 * cell
            tall, size, key_side = side + 2.4 * line, 0.028, min(0.9 * line, 0.055 * self._height)
        else:
            side, line = 0, min(0.1 * self._height, 0.24 * self._height / rows)
            tall, size, key_side = 2.6 * line, 0.36 * line / self._height, 0.8 * line
        for index, (label, key) in enumerate(zip(labels, keys, strict=True)):
            row, column = divmod(index, columns)
            x = self._width / 2 + (column - (columns - 1) / 2) * cell
            top = 0.56 * self._height + (row - rows / 2) * tall
            if pictures:
                self._thumbnail(pictures[index], x, top, side)
            self._write(label, x, top + side + line / 2, 0.92 * cell, line, size)
            self._key(key, x, top + side + 1.6 * line, key_side)
        return self

    def ruler(self, length_pixels: int) -> "Page":
        """A bar of exactly this length, from the outer edge of one end mark to the other's."""
        left, y, mark = (self._width - length_pixels) // 2, self._height // 2, self._height // 25
        right = left + length_pixels - 1
        self._draw.rectangle((left, y - 2, right, y + 2), _INK)
        for x in (left, right - 1):
            self._draw.rectangle((x, y - mark, x + 1, y + mark), _INK)
        return self

    def patch(self, level: int) -> "Page":
        x, y, half = self._width // 2, self._height // 2, self._height // 5
        self._draw.rectangle((x - half, y - half, x + half, y + half), level)
        return self

    def _thumbnail(self, picture: Levels, x: float, top: float, side: int) -> None:
        scale = side / max(picture.shape)
        height, width = (max(round(scale * length), 1) for length in picture.shape)
        small = Image.fromarray(picture).resize((width, height), Image.Resampling.BICUBIC)
        self._image.paste(small, (round(x - width / 2), round(top + (side - height) / 2)))

    def _key(self, name: str, x: float, y: float, side: float) -> None:
        font = ImageFont.truetype(self._font, max(0.6 * side, 1))
        half = max(side, font.getlength(key_label(name)) + 0.5 * side) / 2
        box = x - half, y - side / 2, x + half, y + side / 2
        self._draw.rounded_rectangle(box, side / 6, _WHITE, _FAINT_INK)
        self._draw.text((x, y), key_label(name), _INK, font, "mm")

    def _write(
        self,
        text: str,
        x: float,
        y: float,
        width: float,
        height: float,
        size: float = 0.034,
        ink: int = _INK,
    ) -> None:
        for points in range(max(round(size * self._height), 4), 3, -1):
            font = ImageFont.truetype(self._font, points)
            lines, pitch = _wrapped(text, font, width), _LINE_SPACING * points
            if len(lines) * pitch <= height:
                break
        for index, line in enumerate(lines):
            self._draw.text((x, y + (index - (len(lines) - 1) / 2) * pitch), line, ink, font, "mm")


def key_label(name: str) -> str:
    return name.capitalize()


def _wrapped(text: str, font: ImageFont.FreeTypeFont, width: float) -> list[str]:
    """Lines that break at a space or, in a script without spaces, anywhere."""
    lines = []
    for rest in text.strip().splitlines():
        while len(rest) > 1 and font.getlength(rest) > width:
            end = 1
            while font.getlength(rest[: end + 1]) <= width:
                end += 1
            while end > 1 and unicodedata.category(rest[end]).startswith("M"):
                end -= 1  # a vowel sign or an accent stays with its letter
            end = space if (space := rest.rfind(" ", 0, end + 1)) > 0 else end
            lines.append(rest[:end])
            rest = rest[end:].lstrip()
        lines.append(rest)
    return lines
