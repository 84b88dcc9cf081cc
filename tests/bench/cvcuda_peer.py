#!/usr/bin/env python3
"""Times CV-CUDA's filters on an 8-bit plane of 4K, as bench-gpu times the other peers.

It needs `pip install cvcuda-cu13 cupy-cuda13x`, or their builds for CUDA 12.
"""

import statistics
import time
from collections.abc import Callable

import cupy
import cvcuda
from cupyx.scipy import ndimage

WIDTH, HEIGHT = 3840, 2160
N_FRAMES = 20  # more than the cache holds
BORDER = cvcuda.Border.REPLICATE


def batch_of(array: cupy.ndarray) -> cvcuda.ImageBatchVarShape:
    batch = cvcuda.ImageBatchVarShape(1)
    batch.pushback(cvcuda.as_image(array))
    return batch


def time_frames(filter_frame: Callable[[int], object], n_frames: int) -> float:
    start = time.perf_counter()
    for i in range(n_frames):
        filter_frame(i % N_FRAMES)
    cupy.cuda.runtime.deviceSynchronize()
    return 1e6 * (time.perf_counter() - start) / n_frames


class Planes:
    def __init__(self) -> None:
        shape = (HEIGHT, WIDTH, 1)
        self.sources = [cupy.random.randint(0, 256, shape).astype("u1") for _ in range(N_FRAMES)]
        self.targets = [cupy.empty_like(source) for source in self.sources]
        self.stream = cvcuda.Stream()

    def print_row(self, name: str, taps: cupy.ndarray, run: Callable[[int], object]) -> None:
        cupy.cuda.runtime.deviceSynchronize()
        n_frames = max(int(4e4 / time_frames(run, N_FRAMES)), N_FRAMES)
        median = statistics.median(time_frames(run, n_frames) for _ in range(5))

        corner = self.sources[0][:256, :256, 0].astype("f8")
        exact = ndimage.correlate(corner, taps.astype("f8"), mode="nearest")
        error = abs(exact - self.targets[0][:256, :256, 0])[:128, :128].max()
        print(f"| {name} | {median:.1f} | {'yes' if error <= 1 else 'NO'} |", flush=True)

    def time_any_kernel(self, size: int) -> None:
        taps = cupy.random.random((size, size), "f4") / size**2
        sources, targets = ([batch_of(a) for a in side] for side in (self.sources, self.targets))
        kernels, anchors = batch_of(taps), cvcuda.as_tensor(cupy.full((1, 2), -1, "i4"), "NC")
        self.print_row(
            f"any kernel, K = {size}",
            taps,
            lambda i: cvcuda.conv2d_into(
                targets[i], sources[i], kernels, anchors, BORDER, stream=self.stream
            ),
        )


def main() -> None:
    planes = Planes()
    print(f"CV-CUDA {cvcuda.__version__}\n\n| filter | microseconds | as float64 |")
    print("| --- | --- | --- |")
    for size in (3, 7, 15, 31, 63):
        planes.time_any_kernel(size)


if __name__ == "__main__":
    main()
