"""A small binder page of cards, made of scikit-image's pictures."""

import cv2
import numpy as np

from support.pictures import picture, saved

CARDS = ("astronaut", "coffee", "motorcycle", "tissue")
WIDTH, HEIGHT, GAP = 240, 320, 30
_LABEL = np.s_[HEIGHT - 60 : HEIGHT - 10, WIDTH - 60 : WIDTH - 10]


def card(name, number=""):
    """A card with a label in its corner. Two that differ only in `number` are near twins."""
    pixels = cv2.resize(picture(name), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    pixels[_LABEL] = 235
    return cv2.putText(pixels, number, (WIDTH - 50, HEIGHT - 20), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (20, 20, 20), 3)


def binder_page(cards):
    """Four cards in two rows, in dim, warm light."""
    page = np.full((2 * HEIGHT + 3 * GAP, 2 * WIDTH + 3 * GAP, 3), 70, np.uint8)
    for place, pixels in enumerate(cards):
        top, left = GAP + place // 2 * (HEIGHT + GAP), GAP + place % 2 * (WIDTH + GAP)
        page[top : top + HEIGHT, left : left + WIDTH] = pixels
    return np.uint8(page * [0.85, 0.72, 0.55])


def page_with_a_doubt(references):
    """Stock a library, and return a page whose last card is one of two twins, with its number wiped off."""
    for name in CARDS[1:]:
        references.add(f"{name}.jpg", saved(card(name)))
    for number in "38":
        references.add(f"{CARDS[0]} {number}.jpg", saved(card(CARDS[0], number)))
    return binder_page(map(card, [*CARDS[1:], CARDS[0]]))
