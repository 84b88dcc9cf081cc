#!/usr/bin/python3
"""Times cufftdeconvolve beside the same arithmetic on CuPy, for docs/performance-gpu.md.

Both take a 1080p NV12 frame in CUDA memory to another, under a 31×31 blur, and keep the kernel's
spectra between frames. Their pictures must agree before they are timed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cupy as cp
import numpy as np
from scipy.signal import fftconvolve

sys.path.append(str(Path(__file__).parents[1] / "pipelines"))
from restoring import Array, Restorer, disc, halve

WIDTH, HEIGHT = 1920, 1080
BLUR = disc(15)
LEAST_DECIBELS = 45  # their grids may differ, and each rounds to 8 bits


def planes_of(frame: Array) -> list[Array]:
    chroma = frame[WIDTH * HEIGHT :].reshape(HEIGHT // 2, WIDTH // 2, 2)
    return [frame[: WIDTH * HEIGHT].reshape(HEIGHT, WIDTH), chroma[..., 0], chroma[..., 1]]


def make_frame() -> Array:
    """Blurred blocks."""
    rng, frame = np.random.default_rng(1), np.empty(WIDTH * HEIGHT * 3 // 2, np.uint8)
    for plane, blur in zip(planes_of(frame), (BLUR, halve(BLUR), halve(BLUR)), strict=True):
        blocks = rng.uniform(80, 176, (30, 50)).repeat(40, 0).repeat(40, 1)
        plane[:] = fftconvolve(blocks, blur, "valid")[: len(plane), : plane.shape[1]].round()
    return frame


def cupy_peer(frame: Array) -> Callable[[], Array]:
    source, target = cp.asarray(frame), cp.empty_like(cp.asarray(frame))
    luma = Restorer((HEIGHT, WIDTH), BLUR.astype(np.float32), xp=cp)
    chroma = Restorer((HEIGHT // 2, WIDTH // 2), halve(BLUR).astype(np.float32), xp=cp)
    channels = (luma, 16, 219), (chroma, 128, 224), (chroma, 128, 224)

    def run() -> Array:
        for (restorer, black, scale), codes, result in zip(
            channels, planes_of(source), planes_of(target), strict=True
        ):
            levels = restorer.total_variation((codes.astype(cp.float32) - black) / scale)
            result[...] = (levels * scale + (black + 0.5)).clip(0, 255)
        return target

    return run


def time_peer(run: Callable[[], Array], n_frames: int = 5) -> float:
    """The best microseconds a frame of several batches."""
    times = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(n_frames):
            run()
        cp.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    return min(times) / n_frames * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    build = Path(__file__).resolve().parent / "../../build"
    parser.add_argument("--build", type=Path, default=build, help="with bench-gpu built in it")
    build = parser.parse_args().build.resolve()
    os.environ["GST_PLUGIN_PATH"] = str(build / "elements")
    frame, element = make_frame(), "cufftdeconvolve backend=cuda kernel-location=blur.npy"
    peer = cupy_peer(frame)

    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "blur.npy"), BLUR)
        frame.tofile(Path(folder, "in"))
        launch = (
            f"gst-launch-1.0 -q filesrc location=in blocksize={frame.size} ! video/x-raw,"
            f"format=NV12,width={WIDTH},height={HEIGHT},framerate=1/1 "
            f"! {element} ! filesink location=out"
        )
        subprocess.run(launch.split(), check=True, cwd=folder)
        errors = np.fromfile(Path(folder, "out"), np.uint8).astype(float) - peer().get()
        agreement = 10 * np.log10(255**2 / np.mean(errors**2))
        if agreement < LEAST_DECIBELS:
            sys.exit(f"The two pictures agree to only {agreement:.1f} dB.")
        bench = [str(build / "tests/bench/bench-gpu"), "line", "NV12", f"{WIDTH}x{HEIGHT}", "cuda"]
        table = subprocess.check_output([*bench, element], cwd=folder, text=True)

    ours, theirs = float(table.splitlines()[-1].split("|")[3]), time_peer(peer)
    print(f"The pictures agree to {agreement:.1f} dB. Microseconds a frame:")
    print(f"cufftdeconvolve {ours:.0f}, CuPy {theirs:.0f}, speed-up {theirs / ours:.1f}")


if __name__ == "__main__":
    main()
