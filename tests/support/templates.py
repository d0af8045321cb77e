"""Drawn objects that share a template, and scenes with depth, for testing identity without real photos."""

from functools import cache

import cv2
import numpy as np

from rehue.demo.phone import shoot_print
from support.pictures import picture

WORDS = ["when", "this", "creature", "enters", "draw", "target", "card", "each", "turn", "gains", "life", "until"]


def art(seed, width, height):
    """A painting of random shapes."""
    random = np.random.default_rng(seed)
    canvas = cv2.resize(random.integers(30, 200, (5, 5, 3), np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)
    for _ in range(width * height // 450):
        corners = random.random(2) * (width, height) + random.normal(0, random.uniform(4, 16), (3, 2))
        cv2.fillConvexPoly(canvas, corners.astype(np.int32), random.integers(10, 230, 3).tolist(), cv2.LINE_AA)
    return canvas


def write(pixels, text, place, scale, color=(20, 20, 20), weight=1):
    cv2.putText(pixels, text, place, cv2.FONT_HERSHEY_SIMPLEX, scale, color, weight, cv2.LINE_AA)


@cache
def card(seed):
    """A trading card. All have one frame and one rules text, and differ in their name and their painting."""
    pixels = np.full((420, 300, 3), 15, np.uint8)
    pixels[12:-12, 12:-12] = (150, 120, 70)
    pixels[20:46, 20:-20] = pixels[228:252, 20:-20] = pixels[258:-24, 20:-20] = (228, 222, 205)
    pixels[52:222, 22:-22] = art(seed, 256, 170)
    write(pixels, " ".join(np.random.default_rng(seed).choice(WORDS, 2)).title(), (26, 40), 0.6, weight=2)
    write(pixels, "Creature - Beast", (26, 246), 0.6, weight=2)
    for line, words in enumerate(np.random.default_rng(0).choice(WORDS, (5, 4))):
        write(pixels, " ".join(words)[:22], (26, 282 + 25 * line), 0.65, weight=2)
    return pixels


def volume(number, band=(30, 40, 120)):
    """One cover of a series whose volumes differ only in their number, and perhaps in their band's color."""
    pixels = cv2.resize(picture("astronaut"), (288, 384), interpolation=cv2.INTER_AREA)
    pixels[310:] = band
    write(pixels, f"VOLUME {number}", (16, 358), 1.0, (245, 245, 245), 2)
    return pixels


def carton(flavor):
    """A catalog picture on white: a side face, and a front with the line's logo above the flavor's painting."""
    pixels = np.full((200, 200, 3), 255, np.uint8)
    pixels[8:192, 48:76] = art(100, 28, 184)
    pixels[8:192, 76:152] = (40, 110, 60)
    pixels[12:84, 79:149] = art(101, 70, 72)
    pixels[90:188, 79:149] = art(flavor, 70, 98)
    return pixels


def held(pixels):
    """A carton's front alone, large, before a shelf."""
    photo = cv2.GaussianBlur(art(102, 400, 400), (0, 0), 2)
    photo[40:352, 135:264] = cv2.resize(pixels[8:192, 76:152], (129, 312), interpolation=cv2.INTER_CUBIC)
    return photo


def shoot(pixels, seed=0, size=(800, 600)):
    return shoot_print(pixels, np.random.default_rng(seed), size=size)


def page(cards, columns, *, scale=0.6):
    """A binder page, filled row by row, a little turned and in warm light."""
    pockets = [np.pad(pixels, ((12, 12), (10, 10), (0, 0)), constant_values=70) for pixels in cards]
    rows = [np.hstack(pockets[start : start + columns]) for start in range(0, len(pockets), columns)]
    sheet = cv2.resize(np.vstack(rows), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    sheet = np.pad(sheet, ((50, 50), (50, 50), (0, 0)), constant_values=70)
    height, width = sheet.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 2, 1)
    return (cv2.warpAffine(sheet, turn, (width, height), borderValue=(70, 70, 70)) * (0.9, 0.8, 0.65)).astype(np.uint8)


def street(step, seed=0):
    """Walls at five depths, seen from `step` to the side: no homography fits two such views."""
    view = art(seed, 900, 480)[:, 130 + 5 * step :][:, :640].copy()
    for wall, (left, top, shift) in enumerate([(40, 30, 25), (350, 60, -20), (90, 260, -35), (370, 270, 45)], 1):
        view[top : top + 170, left + shift * step :][:, :200] = art(10 * seed + 200 + wall, 200, 170)
    return view
