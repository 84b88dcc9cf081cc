#!/usr/bin/python3
"""Makes this folder's pictures, by running the plugin on the scenes of scenes.py.

Needs NumPy, OpenCV, gst-cufft on the PATH, and the plugin installed or on GST_PLUGIN_PATH.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import scenes
from scenes import Picture

HERE = Path(__file__).resolve().parent
PICTURE_AND_LINE = re.compile(r"\(images/(\w+)\.jpg\)\s+```sh\n([^`]*in\.png[^`]*)```")

# What the line under each of these pictures is given as in.png.
INPUTS = {
    "background": scenes.portrait,
    "bloom": scenes.night,
    "bokeh": scenes.night,
    "depth": scenes.posts,
    "destripe": scenes.striped_chart,
    "match": scenes.letters,
    "restore": scenes.defocused_chart,
    "sharpen": scenes.soft_chart,
    "spectrum": scenes.striped_chart,
    "tilt": scenes.posts,
}

# The other files that a line may name.
PROPS = {
    "depth.png": scenes.posts(as_depth=True),
    "heart.png": scenes.heart(),
    "mask.png": scenes.figure(),
    "shift.png": np.pad([[255.0]], ((36, 0), (50, 0))),
    "template.png": scenes.first_letter(),
}

# The picture that each title shows a square of, and that square's left and top.
OVERVIEW = {
    "blur": ("background", 120, 30),
    "hide": ("hide", 45, 45),
    "clean": ("denoise", 120, 50),
    "steady": ("stabilize", 215, 45),
    "restore": ("restore", 20, 20),
}
DETAIL = 230

SHAPES = {
    "box": "shape=box radius=36",
    "disc": "shape=disc radius=44",
    "polygon": "shape=polygon radius=48",
    "motion": "shape=motion radius=55 angle=30",
    "gaussian": "shape=gaussian sigma=18 gain=2000",
    "heart.png": "kernel-location=heart.png kernel-scale=0.5 kernel-rotation=15 gain=0.015",
}

MIXES = {
    "original": "",
    "mix=0.5": "shape=gaussian sigma=6 mix=0.5",
    "gain=0.5 mix=0.5": "shape=gaussian sigma=6 gain=0.5 mix=0.5",
}

BORDERS = {
    mode: f"kernel-location=shift.png anchor-x=0 anchor-y=0 border-mode={mode}"
    for mode in ("replicate", "reflect", "mirror", "wrap", "constant")
}

MISTAKES = {
    "kernel too small": "radius=4",
    "kernel too large": "radius=8",
    "regularization too low": "radius=6 regularization=0.00002",
    "regularization too high": "radius=6 regularization=0.01 iterations=50",
    "too many iterations": "radius=6 method=richardson-lucy iterations=100",
    "wiener": "radius=6 method=wiener regularization=0.002",
}


def run(line: str, inputs: dict[str, Picture]) -> Picture:
    """The out.png that a shell line makes of these files."""
    with tempfile.TemporaryDirectory() as folder:
        for name, picture in (PROPS | inputs).items():
            cv2.imwrite(f"{folder}/{name}", picture.round().clip(0, 255).astype(np.uint8))
        subprocess.run(line, shell=True, check=True, cwd=folder, stdout=subprocess.DEVNULL)
        return cv2.imread(f"{folder}/out.png").astype(np.float64)


def through(elements: str, *frames: Picture) -> Picture:
    """The last frame that comes out."""
    line = (
        "gst-launch-1.0 multifilesrc location=%d.png caps=image/png,framerate=25/1 ! pngdec"
        f" ! {elements} ! pngenc ! multifilesink location=out.png"
    )
    return run(line, {f"{n}.png": frame for n, frame in enumerate(frames)})


def side_by_side(pictures: Iterable[Picture]) -> Picture:
    gap = (0, 0), (6, 0), (0, 0)
    return np.hstack([np.pad(picture, gap, constant_values=255) for picture in pictures])[:, 6:]


def titled(title: str, picture: Picture) -> Picture:
    strip = np.full((26, *picture.shape[1:]), 255, np.uint8)
    cv2.putText(strip, title, (2, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA)
    return np.vstack([strip, picture])


def gallery(element: str, variants: dict[str, str], scene: Picture, columns: int = 6) -> Picture:
    """The scene under each variant of the element's settings."""
    panels = [titled(title, through(f"{element} {own}", scene)) for title, own in variants.items()]
    return np.vstack(
        [side_by_side(panels[n : n + columns]) for n in range(0, len(panels), columns)]
    )


def shrunk(picture: Picture, factor: float) -> Picture:
    return cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def pairs() -> dict[str, tuple[Picture, Picture]]:
    """A scene and its result, for each picture that shows one."""
    pages = "".join(page.read_text(encoding="utf-8") for page in HERE.parent.glob("*.md"))
    lines = dict(PICTURE_AND_LINE.findall(pages))
    found = {}
    for name, draw in INPUTS.items():
        # What follows the line that writes out.png may need a camera.
        line = re.findall(r"(?s).*out\.png[^\n]*", lines[name])[0]

        # The command's spectrum comes with the scene on its left.
        found[name] = draw(), run(line, {"in.png": draw()})[:, -scenes.WIDTH :]

    hide = 'cufftregion regions="70 85 108 130; 222 198 206 42" feather=8'
    trail = 'cuffttemporal kernel-taps="6|5|4|3|2|1" anchor-t=0'
    for name, elements, frames in (
        ("denoise", "cufftdenoise", scenes.noisy_pan()),
        ("hide", hide, [scenes.badge()]),
        ("soften", "cufftconvolve shape=gaussian sigma=4", [scenes.chart()]),
        ("trails", f"cufftforward ! {trail} ! cufftinverse ! cufftcrop", scenes.flight()),
    ):
        found[name] = frames[-1], through(elements, *frames)

    shaky = scenes.shaken(scenes.badge())
    taps = "|".join("1" * len(shaky))
    overlay = f'cuffttemporal kernel-taps="{taps}" anchor-t=0'
    mean = f"cufftforward ! {overlay} ! cufftinverse ! cufftcrop"
    found["stabilize"] = through(mean, *shaky), through(f"cufftstabilize ! {mean}", *shaky)
    return found


def main() -> None:
    shown = pairs()
    pictures = {name: side_by_side(pair) for name, pair in shown.items()}
    pictures["overview"] = side_by_side(
        np.vstack([titled("before", before[square]), titled(title, after[square])])
        for title, (name, left, top) in OVERVIEW.items()
        for before, after in [shown[name]]
        for square in [np.s_[top : top + DETAIL, left : left + DETAIL]]
    )
    pictures["shapes"] = gallery("cufftconvolve normalize=none", SHAPES, scenes.point())
    pictures["mix"] = gallery("cufftconvolve", MIXES, 0.8 * shrunk(scenes.chart()[:200], 0.66))
    pictures["borders"] = gallery("cufftconvolve", BORDERS, shrunk(scenes.badge()[70:, 60:], 0.45))

    cut = scenes.defocused_chart()[85:235, 60:376]
    noisy = cut + np.random.default_rng(1).normal(size=(*cut.shape[:2], 1))
    pictures["restore-mistakes"] = gallery("cufftdeconvolve shape=disc", MISTAKES, noisy, columns=3)

    quality = [cv2.IMWRITE_JPEG_QUALITY, 80, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    for name, picture in pictures.items():
        cv2.imwrite(str(HERE / f"{name}.jpg"), picture, quality)


if __name__ == "__main__":
    main()
