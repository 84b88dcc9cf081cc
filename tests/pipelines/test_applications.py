"""The example applications print the right results. The argument is the built C one."""

import sys
from pathlib import Path

import cv2
import numpy as np
from harness import ROOT, attempt, case, main

EMBED = Path(sys.argv[1]).resolve()
KERNELS = (ROOT / "tests/pipelines/embed.txt").read_text()


def expect_output(command, expected):
    result = attempt(*command)
    assert (result.returncode, result.stdout, result.stderr) == (0, expected, ""), result


@case
def in_c():
    expect_output([EMBED], KERNELS)


@case
def in_python():
    rest = (
        "radii of the dot: 20 16 12 8 4\n"
        "strongest wave: 12 cycles across, 5 down\n"
        "contrast: 0.500 before, 0.000 after\n"
    )
    expect_output([sys.executable, ROOT / "pipelines/embed.py"], KERNELS + rest)


@case
def with_masks():
    """The bright square keeps its noise, and the dark rest loses it."""
    picture = np.random.default_rng(1).integers(0, 100, (90, 120), np.uint8)
    picture[30:60, 40:80] += 150
    cv2.imwrite("in.png", picture)
    source, sink = "filesrc location=in.png ! pngdec", "pngenc ! filesink location=out.png"
    expect_output([sys.executable, ROOT / "pipelines/masks.py", source, sink], "")

    result = cv2.imread("out.png", cv2.IMREAD_GRAYSCALE)
    assert cv2.absdiff(result, picture)[32:58, 42:78].max() <= 1
    assert abs(result[10:28].astype(int) - 50).max() < 15


@case
def with_boxes():
    """A bright square jumps about, and is hidden in each frame where it is, and nowhere else."""
    frames = np.random.default_rng(1).integers(0, 100, (12, 40, 120, 4), np.uint8)
    lefts = {n: 8 + n * 37 % 90 for n in range(12) if n != 5}
    for n, left in lefts.items():
        frames[n, 12:28, left : left + 16] += 150
    frames.tofile("in")
    source = "filesrc location=in ! rawvideoparse format=rgbx width=120 height=40"
    sink = "video/x-raw,format=RGBx ! filesink location=out"
    expect_output([sys.executable, ROOT / "pipelines/boxes.py", source, sink], "")

    changed = (np.fromfile("out", np.uint8).reshape(frames.shape) != frames)[..., :3].any(axis=3)
    for n, left in lefts.items():
        assert changed[n, 8:32, left - 4 : left + 20].all()
        changed[n, 8:32, left - 4 : left + 20] = False
    assert not changed.any()


main()
