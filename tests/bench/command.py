#!/usr/bin/python3
"""Times gst-cufft beside FFmpeg's gblur, from file to file on two cores.

x264 writes its settings into each output, and those must agree, as must the pictures. The two
programs take turns, and each one's median counts.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from contenders import Table, print_table

CLIP = "/usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4"
ENCODER = "-c:v libx264 -preset veryfast -crf 18"
JOBS = (1280, 720, 200, 3), (1920, 1080, 100, 11), (1920, 1080, 100, 50), (3840, 2160, 40, 22)
MIN_PSNR = 35  # gblur's one step is only roughly a Gaussian


def ffmpeg(line: str, source: str = "in.mp4") -> list[str]:
    return ["ffmpeg", "-nostdin", "-y", "-i", source, *line.split()]


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of processor time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    elapsed, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def x264_settings(path: str) -> set[bytes]:
    found = re.search(rb"x264 - core.*?options: ([ -~]*)", Path(path).read_bytes())
    return set(found[1].split()) if found else sys.exit(f"{path} is not from x264.")


def check() -> None:
    if unlike := x264_settings("ours.mp4") ^ x264_settings("theirs.mp4"):
        sys.exit(f"The encoders' settings differ: {sorted(unlike)}")
    compare = ffmpeg("-i theirs.mp4 -lavfi psnr -f null -", "ours.mp4")
    log = subprocess.run(compare, check=True, capture_output=True, text=True).stderr
    if (psnr := float(re.findall(r"average:(\S+)", log)[0])) < MIN_PSNR:
        sys.exit(f"The pictures differ: their PSNR is {psnr} dB.")


def race(program: Path, sigma: int, rounds: int) -> dict[str, str]:
    ours = [str(program), *f"blur in.mp4 ours.mp4 sigma={sigma} backend=cpu --software".split()]
    theirs = ffmpeg(f"-vf gblur=sigma={sigma} {ENCODER} -c:a copy theirs.mp4")
    times = np.median([[measure(theirs), measure(ours)] for _ in range(rounds)], axis=0)
    check()
    cells = {}
    for kind, (peer, own) in zip(("elapsed", "processor"), times.T, strict=True):
        cells[f"FFmpeg, {kind}"] = f"{peer:.2f}"
        cells[f"`gst-cufft`, {kind}"] = f"{own:.2f} (**{peer / own:.2f}**)"
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--clip", type=os.path.abspath, default=CLIP)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    program = options.build.resolve() / "pipelines/command/gst-cufft"
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    table: Table = {}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for width, height, frames, sigma in JOBS:
            form = f"-s {width}x{height} -frames:v {frames} -pix_fmt yuv420p"
            measure(ffmpeg(f"{form} {ENCODER} -c:a aac in.mp4", options.clip))
            title = f"{frames} frames of {width}×{height}, σ = {sigma}"
            table[title] = race(program, sigma, options.rounds)
    print_table("seconds", table)


if __name__ == "__main__":
    main()
