#!/usr/bin/env python3
"""Scores and times cufftdenoise beside DFTTest, for docs/denoising.md.

Each clip is a .npy of clean 8-bit grey frames. DFTTest gets the best of several strengths for each
clip, and sees the frames ahead. It needs Python 3.12, with vapoursynth, dfttest2 and
vapoursynth-dfttest2-cpu from PyPI; and ffmpeg and gst-launch-1.0, which must find the plugin.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dfttest2
import numpy as np
import vapoursynth as vs
from numpy.typing import NDArray

Clip = NDArray[np.uint8]
SCORED = slice(4, 12)
DFTTEST_STRENGTHS = 0.5, 1, 1.5, 2, 2.7, 4, 6  # times the noise's variance
TIMED_FRAMES, TIMED_ROUNDS = 12, 5
rng = np.random.default_rng(1)


def add(clip: Clip, noise: NDArray[Any]) -> Clip:
    return (clip + noise).round().clip(0, 255).astype(np.uint8)


def white(clip: Clip, sigma: Any) -> Clip:
    return add(clip, sigma * rng.standard_normal(clip.shape))


def blotchy(clip: Clip, sigma: float) -> Clip:
    noise = rng.standard_normal(clip.shape)
    for axis in 1, 2:
        noise = 2 * noise + np.roll(noise, 1, axis) + np.roll(noise, -1, axis)
    return add(clip, sigma / 6 * noise)


def through_h264(clip: Clip, crf: int) -> Clip:
    raw = f"-f rawvideo -pix_fmt gray -s {clip.shape[2]}x{clip.shape[1]}"
    data = clip.tobytes()
    for line in f"{raw} -i - -pix_fmt yuvj420p -crf {crf} -f h264 -", f"-f h264 -i - {raw} -":
        data = subprocess.check_output(["ffmpeg", "-v", "error", *line.split()], input=data)
    return np.frombuffer(data, np.uint8).reshape(clip.shape)


NOISES: dict[str, Callable[[Clip], Clip]] = {
    "white, σ = 10": lambda clip: white(clip, 10),
    "white, σ = 20": lambda clip: white(clip, 20),
    "growing with brightness, σ² = 4 + code": lambda clip: white(clip, np.sqrt(4.0 + clip)),
    "blotchy, σ = 8": lambda clip: blotchy(clip, 8),
    "σ = 10, then x264 at CRF 23": lambda clip: through_h264(white(clip, 10), 23),
    "σ = 10, then x264 at CRF 26": lambda clip: through_h264(white(clip, 10), 26),
    "σ = 10, then x264 at CRF 28": lambda clip: through_h264(white(clip, 10), 28),
}


def launch(data: Clip, layout: str, element: str) -> Clip:
    with tempfile.TemporaryDirectory() as folder:
        data.tofile(f"{folder}/in")
        line = f"filesrc location=in blocksize={data[0].size} ! rawvideoparse {layout} ! {element}"
        words = f"gst-launch-1.0 -q {line} ! filesink location=out".split()
        subprocess.run(words, check=True, cwd=folder)
        return np.fromfile(f"{folder}/out", np.uint8).reshape(data.shape)


def ours(clip: Clip) -> Clip:
    _, height, width = clip.shape
    layout = f"format=gray8 width={width} height={height} plane-strides=<{width}> plane-offsets=<0>"
    return launch(clip, layout, "cufftdenoise")


def dfttest(clip: Clip, sigma: float, wanted: slice) -> Clip:
    def fill(n: int, f: Any) -> Any:
        frame = f.copy()
        np.asarray(frame[0])[:] = clip[n]
        return frame

    length, height, width = clip.shape
    blank = vs.core.std.BlankClip(width=width, height=height, format=vs.GRAY8, length=length)
    source = vs.core.std.ModifyFrame(blank, blank, fill)
    cleaned = dfttest2.DFTTest(source, sigma=sigma, backend=dfttest2.Backend.CPU())
    return np.stack([np.array(cleaned.get_frame(n)[0]) for n in range(length)[wanted]])


def decibels(got: Clip, clean: Clip) -> NDArray[np.float64]:
    return 10 * np.log10(255**2 / ((got - clean.astype(float)) ** 2).mean((1, 2)))


def score_peer(noisy: Clip, clean: Clip) -> float:
    variance = np.var(noisy - clean.astype(float))
    results = (dfttest(noisy, float(k * variance), SCORED) for k in DFTTEST_STRENGTHS)
    return max(float(decibels(result, clean[SCORED]).mean()) for result in results)


def print_scores(clips: list[Clip]) -> None:
    print("| noise | noisy | DFTTest | `cufftdenoise` | its least lead on a clip |")
    for name, spoil in NOISES.items():
        pairs = [(spoil(clean), clean) for clean in clips]
        before = np.array([decibels(*pair)[SCORED].mean() for pair in pairs])
        peer = np.array([score_peer(*pair) for pair in pairs])
        own = np.array([decibels(ours(noisy), clean)[SCORED].mean() for noisy, clean in pairs])
        cells = before.mean(), peer.mean(), own.mean(), (own - peer).min()
        print("|", name, *(f"| {cell:.2f}" for cell in cells), "|", flush=True)
    print(f"The worst clean frame: {min(decibels(ours(clip), clip).min() for clip in clips):.1f}")


def child_seconds(frames: Clip, element: str) -> float:
    start = resource.getrusage(resource.RUSAGE_CHILDREN)
    launch(frames, "format=nv12 width=1920 height=1080", element)
    end = resource.getrusage(resource.RUSAGE_CHILDREN)
    return end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime


def print_times(clip: Clip) -> None:
    """Processor time for as many samples as 1080p NV12 has. Each one's best turn counts."""
    repeats = 1, 1620 // clip.shape[1] + 1, 1920 // clip.shape[2] + 1
    frames = white(np.tile(clip[:TIMED_FRAMES], repeats)[:, :1620, :1920], 10)
    own, idle, peer = [], [], []
    for _ in range(TIMED_ROUNDS):
        own.append(child_seconds(frames, "cufftdenoise backend=cpu n-threads=1"))
        idle.append(child_seconds(frames, "identity"))
        start = time.process_time()
        dfttest(frames, 200, slice(None))
        peer.append(time.process_time() - start)
    ms, peer_ms = (1000 * seconds / len(frames) for seconds in (min(own) - min(idle), min(peer)))
    print(f"1080p NV12: {ms:.0f} ms, DFTTest {peer_ms:.0f}, speed-up {peer_ms / ms:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["scores", "times"])
    parser.add_argument("clips", type=Path, nargs="+")
    options = parser.parse_args()
    clips = [np.load(path) for path in options.clips]

    vs.core.num_threads = 1
    if options.what == "scores":
        print_scores(clips)
    else:
        print_times(clips[0])


if __name__ == "__main__":
    main()
