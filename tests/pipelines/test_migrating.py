"""Runs both sides of each row of docs/migrating.md."""

import re
import shlex
from pathlib import Path

import cv2
import numpy as np
from harness import ROOT, case, main, run, sections, table_rows
from scipy import fft, ndimage, signal

WIDTH, HEIGHT = 96, 61
rng = np.random.default_rng(1)

# Noise on coarse blocks, so that even a wide blur shows which border rule it had.
FRAME = np.kron(rng.integers(0, 156, (9, 14)), np.ones((7, 7)))[:HEIGHT, :WIDTH]
FRAME = (FRAME + rng.integers(0, 100, FRAME.shape)).astype(np.uint8)
KERNEL = rng.random((4, 6)) / 16
FOR_K = re.search("also set `(.*?)`", (ROOT / "docs/migrating.md").read_text(encoding="utf-8"))[1]


def by_python(call, frame):
    names = {"cv2": cv2, "np": np, "fft": fft, "ndimage": ndimage, "signal": signal}
    return np.clip(np.round(eval(call, names | {"frame": frame, "k": KERNEL})), 0, 255)


def by_ffmpeg(graph):
    source = f"-f rawvideo -pix_fmt gray -s {WIDTH}x{HEIGHT} -i in.raw"
    run("ffmpeg", *source.split(), "-vf", graph, "-pix_fmt", "gray", "theirs.pgm")
    return cv2.imread("theirs.pgm", cv2.IMREAD_UNCHANGED)


PEERS = {
    "OpenCV": lambda call: by_python(call, FRAME),
    "SciPy": lambda call: by_python(call, FRAME.astype(float)),
    "FFmpeg": by_ffmpeg,
}


def matches(peer, call, settings):
    Path("in.raw").write_bytes(FRAME.tobytes())
    np.save("k.npy", KERNEL)
    if re.search(r"\bk\b", call):
        settings += f" {FOR_K}"
    line = (
        f"gst-launch-1.0 filesrc location=in.raw ! rawvideoparse format=gray8 width={WIDTH} "
        f"height={HEIGHT} ! cufftconvolve {settings} ! filesink location=ours.raw"
    )
    assert "WARNING" not in run(*shlex.split(line))
    ours = np.fromfile("ours.raw", np.uint8).reshape(FRAME.shape).astype(float)
    theirs = PEERS[peer](call)
    cut = (WIDTH - theirs.shape[1]) // 2
    worst = abs(ours[cut : HEIGHT - cut, cut : WIDTH - cut] - theirs).max()
    assert worst <= 1, worst


for title, text in sections("migrating.md").items():
    rows = [[cell.strip("`") for cell in row] for row in table_rows(text)]
    assert rows, title
    for row in rows:
        case(matches, title, *row, name=row[0])
main()
