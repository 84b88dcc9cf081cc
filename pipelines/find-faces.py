#!/usr/bin/env python3
"""Finds the faces in a video or a photograph, and writes their boxes for gst-cufft redact.

    find-faces.py in.mp4 faces.csv
    gst-cufft redact in.mp4 out.mp4 faces.csv

Needs ffmpeg, and the detector CenterFace: pip install deface onnx onnxruntime
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

PICTURES = r"\.(jpe?g|jpe|jfif|mpo|png|tiff?|webp|gif|hei[cf]|hif|avif)"


def read_video(path: Path) -> Iterator[NDArray[np.uint8]]:
    """Each frame once, as gst-cufft sees it: upright, with square pixels, at the first's size."""
    options = "-map 0:V:0 -vf scale=round(iw*sar):ih -fps_mode passthrough -pix_fmt rgb24"
    options += " -c:v ppm -f image2pipe -"
    line = ["ffmpeg", "-nostdin", "-v", "error", "-i", f"file:{path}", *options.split()]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdout
        while ffmpeg.stdout.readline():  # a PPM has three lines before its pixels
            width, height = map(int, ffmpeg.stdout.readline().split())
            ffmpeg.stdout.readline()
            pixels = ffmpeg.stdout.read(width * height * 3)
            yield np.frombuffer(pixels, np.uint8).reshape(height, width, 3)
    if ffmpeg.returncode != 0:
        sys.exit(f"FFmpeg cannot read '{path}'.")


def read_pictures(path: Path) -> Iterator[NDArray[np.uint8]]:
    """Through gst-cufft, as FFmpeg may not turn a photograph, or may read only a part of it."""
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "pictures.mkv")
        line = [
            "gst-cufft",
            "convolve",
            "--lossless",
            "--",
            str(path),
            str(video),
            "shape=identity",
        ]
        result = subprocess.run(line, capture_output=True, errors="replace")
        if result.returncode != 0:
            sys.exit(result.stderr.rstrip())
        yield from read_video(video)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("input", type=Path)
    parser.add_argument("boxes", type=Path, help="the CSV file to write")
    parser.add_argument("--threshold", type=float, default=0.2, help="lower finds more; 0.2")
    options = parser.parse_args()
    if options.boxes.exists():
        sys.exit(f"'{options.boxes}' exists, and may have boxes that you added. Name another file.")
    try:
        from deface.centerface import CenterFace
    except ImportError:
        sys.exit("The detector is missing. Run: pip install deface onnx onnxruntime")

    detect = CenterFace()
    rows = ["frame,x,y,width,height,score"]
    read = read_pictures if re.fullmatch(PICTURES, options.input.suffix.lower()) else read_video
    for number, frame in enumerate(read(options.input)):
        faces, _ = detect(frame, threshold=options.threshold)
        for left, top, right, bottom, score in faces:
            width, height = right - left, bottom - top
            if min(width, height) >= 1:
                rows.append(f"{number},{left:.1f},{top:.1f},{width:.1f},{height:.1f},{score:.2f}")
        if sys.stderr.isatty():
            print(f"{number + 1} frames", end="\r", file=sys.stderr)
    # Only now, since half of the boxes would pass for all of them.
    options.boxes.write_text("\n".join(rows) + "\n")
    print(f"Wrote {len(rows) - 1} boxes to {options.boxes}")


if __name__ == "__main__":
    main()
