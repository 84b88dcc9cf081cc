"""The scenes in the manual's pictures. All are drawn here."""

import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 480, 320
CELL = 60

Picture = NDArray[np.float64]  # blue, green and red, from 0 to 255


def night() -> Picture:
    """Strings of lamps in front of a skyline."""
    rng = np.random.default_rng(3)
    scene = np.linspace([[44, 22, 12]] * WIDTH, [[52, 34, 46]] * WIDTH, HEIGHT).astype(np.uint8)
    for left in range(0, WIDTH, 48):
        top = int(rng.integers(170, 260))
        cv2.rectangle(scene, (left, top), (left + 43, HEIGHT), (16, 11, 9), cv2.FILLED)
        for y in range(top + 10, HEIGHT, 16):
            for x in range(left + 6, left + 40, 12):
                if rng.random() < 0.3:
                    cv2.rectangle(scene, (x, y), (x + 4, y + 6), (50, 105, 135), cv2.FILLED)

    colours = [(130, 215, 255), (255, 200, 110), (130, 100, 255), (160, 255, 150)]
    for left, right, sag in (20, 90, 50), (150, 110, 70):
        along = np.linspace(0, 1, 81)
        heights = left + (right - left) * along + 4 * sag * along * (1 - along)
        wire = np.column_stack([along * WIDTH, heights]).astype(np.int32)
        cv2.polylines(scene, [wire], False, (12, 9, 8), 1, cv2.LINE_AA)
        for n, (x, y) in enumerate(wire[4::8].tolist()):
            cv2.circle(scene, (x, y + 4), 4, colours[(n + sag) % 4], cv2.FILLED, cv2.LINE_AA)
    return scene.astype(np.float64)


def noisy_pan() -> list[Picture]:
    """A camera that drifts over that, in poor light."""
    rng = np.random.default_rng(1)
    views = [np.roll(1.6 * night(), n, axis=1) for n in range(-11, 1)]
    return [view + rng.normal(0, 14, view.shape) for view in views]


def shaken(scene: Picture) -> list[Picture]:
    """A hand-held camera's frames, with no drift."""
    jolts = np.random.default_rng(1).uniform(-1, 1, (6, 3)) * (7, 5, 0.8)
    frames = []
    for x, y, angle in *jolts, *jolts[::-1]:
        matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), angle, 1) + [[0, 0, x], [0, 0, y]]
        frames.append(cv2.warpAffine(scene, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT))
    return [frame.astype(np.float64) for frame in frames]


def chart() -> Picture:
    """Lines of ever smaller text."""
    scene = np.full((HEIGHT, WIDTH, 3), (195, 205, 210), np.uint8)
    lines = [
        "Fourier",
        "any kernel size",
        "lens blur, and its undoing",
        "on the GPU or the CPU, live",
    ]
    for text, size, y in zip(lines, (3, 1.6, 1.05, 0.85), (100, 175, 235, 280), strict=True):
        font, ink = cv2.FONT_HERSHEY_SIMPLEX, (95, 60, 45)
        cv2.putText(scene, text, (36, y), font, size, ink, round(2 * size), cv2.LINE_AA)
    return scene.astype(np.float64)


def defocused_chart() -> Picture:
    disc = np.clip(6.5 - np.hypot(*np.mgrid[-6:7, -6:7]), 0, 1)
    return cv2.filter2D(chart(), -1, disc / disc.sum())


def soft_chart() -> Picture:
    return cv2.GaussianBlur(chart(), (0, 0), 1.5)


def striped_chart() -> Picture:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return chart() + 40 * np.cos(2 * np.pi * (51.5 * x / WIDTH - 20.5 * y / HEIGHT))[..., None]


def letters() -> Picture:
    """Similar letters in cells of one size, under a light that fades to the right."""
    scene = np.full((HEIGHT, WIDTH, 3), (110, 70, 50), np.uint8)
    for row, text in enumerate(["RBKPDARB", "PAERBKDP", "KRBAPEBR", "DPKBERAK", "BERDKPEB"]):
        for column, letter in enumerate(text):
            place, font = (column * CELL + 14, row * CELL + 46), cv2.FONT_HERSHEY_SIMPLEX
            cv2.putText(scene, letter, place, font, 1.4, (190, 215, 225), 3, cv2.LINE_AA)
    return scene * np.linspace(1, 0.35, WIDTH)[:, None]


def first_letter() -> Picture:
    return letters()[8 : CELL - 6, 8 : CELL - 8]


def badge() -> Picture:
    """A pass with a portrait and a number."""
    scene = np.full((HEIGHT, WIDTH, 3), (110, 70, 50), np.uint8)
    font, ink, smooth = cv2.FONT_HERSHEY_SIMPLEX, (95, 60, 45), cv2.LINE_AA
    cv2.rectangle(scene, (24, 28), (456, 292), (215, 225, 230), cv2.FILLED)
    cv2.ellipse(scene, (124, 292), (78, 78), 0, 180, 360, (70, 90, 200), cv2.FILLED, smooth)
    cv2.ellipse(scene, (124, 130), (56, 60), 0, 0, 360, (35, 50, 80), cv2.FILLED, smooth)
    cv2.ellipse(scene, (124, 152), (46, 58), 0, 0, 360, (135, 175, 225), cv2.FILLED, smooth)
    cv2.ellipse(scene, (124, 170), (22, 17), 0, 20, 160, (60, 60, 150), 3, smooth)
    for x in 106, 142:
        cv2.circle(scene, (x, 140), 6, ink, cv2.FILLED, smooth)
    cv2.putText(scene, "VISITOR", (226, 110), font, 1.5, ink, 4, smooth)
    cv2.putText(scene, "door code", (228, 180), font, 0.8, ink, 2, smooth)
    cv2.putText(scene, "4071 5529", (228, 230), font, 1.05, ink, 3, smooth)
    return scene.astype(np.float64)


def figure() -> Picture:
    """A head and shoulders, as a mask."""
    mask = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for middle, radii in ((240, 165), (52, 66)), ((240, 330), (135, 105)):
        cv2.ellipse(mask, middle, radii, 0, 0, 360, (255, 255, 255), cv2.FILLED, cv2.LINE_AA)
    return mask.astype(np.float64)


def portrait() -> Picture:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    stripes = np.where((x + y)[..., None] // 7 % 2, (215, 225, 230), (150, 105, 60))
    subject = np.where(y[..., None] < 229, (135, 165, 215), stripes)
    subject = subject.astype(np.uint8)
    cv2.ellipse(subject, (240, 112), (70, 26), 0, 0, 360, (35, 50, 80), cv2.FILLED, cv2.LINE_AA)
    cv2.ellipse(subject, (240, 188), (22, 16), 0, 20, 160, (60, 60, 150), 3, cv2.LINE_AA)
    for eye in 221, 259:
        cv2.circle(subject, (eye, 160), 6, (95, 60, 45), cv2.FILLED, cv2.LINE_AA)
    return night() + figure() / 255 * (subject - night())


def posts(as_depth: bool = False) -> Picture:
    """Banded posts on a chequered floor, or how near they are."""
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    away = 260 / (y + 40)
    squares = (np.floor((x - WIDTH / 2) * away / 40) + np.floor(7 * away))[..., None] % 2
    floor = np.where(squares, (120, 165, 135), (70, 110, 85))
    scene = (np.dstack([255 * y / HEIGHT] * 3) if as_depth else floor).astype(np.uint8)
    rng = np.random.default_rng(5)
    for foot in range(34, HEIGHT, 9):
        left, side = int(rng.integers(0, WIDTH - 20)), (foot + 40) // 16
        for band in range(5):
            paint = (235, 240, 240) if band % 2 else (60, 70, 200)
            top = foot - (band + 1) * side
            scene[max(top, 0) : top + side, left : left + side] = (
                255 * foot // HEIGHT if as_depth else paint
            )
    return scene.astype(np.float64)


def point() -> Picture:
    scene = np.zeros((131, 155, 3))
    scene[65, 77] = 255
    return scene


def heart() -> Picture:
    y, x = np.mgrid[1.4:-1.2:201j, -1.3:1.3:201j]
    return np.dstack([255.0 * ((x**2 + y**2 - 1) ** 3 < x**2 * y**3)] * 3)


def flight() -> list[Picture]:
    """Frames of a lamp that is thrown across the night."""
    frames = [night().astype(np.uint8) for _ in range(8)]
    for n, frame in enumerate(frames):
        place = 90 + 42 * n, 70 + 7 * (n - 5) ** 2
        cv2.circle(frame, place, 26, (235, 250, 255), cv2.FILLED, cv2.LINE_AA)
    return [frame.astype(np.float64) for frame in frames]
