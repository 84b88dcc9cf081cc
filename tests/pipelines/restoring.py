"""cufftdeconvolve's iterative methods as docs/arithmetic.md states them, in array expressions.

With NumPy's float64 they are the tests' reference, and with CuPy's float32 the GPU's peer.
"""

from types import ModuleType
from typing import Any

import numpy as np

Array = Any  # NumPy's or CuPy's


def disc(radius: int) -> Array:
    offsets = np.arange(-radius, radius + 1)
    inside = np.hypot(offsets, offsets[:, None]) <= radius
    return inside / inside.sum()


def halve(taps: Array) -> Array:
    """The taps, of an odd size, for chroma that is subsampled both ways."""
    reach = len(taps) // 2
    wide, narrow = np.arange(-reach, reach + 1), np.arange((reach + 1) // 2 * 2 + 1)
    shares = np.maximum(0, 1 - np.abs(wide / 2 - (narrow[:, None] - narrow[-1] // 2)))
    return shares @ taps @ shares.T


class Restorer:
    """Keeps what frames of one shape share. `blur` sums to 1, and its type sets the precision."""

    def __init__(
        self,
        shape: tuple[int, ...],
        blur: Array,
        grid: tuple[int, ...] | None = None,
        xp: ModuleType = np,
    ) -> None:
        from scipy.fft import next_fast_len

        least = np.add(shape, 2 * np.array(blur.shape)).tolist()
        self.xp, self.shape = xp, shape
        self.grid = grid or tuple(next_fast_len(side, real=True) for side in least)
        rows, columns = np.fft.fftfreq(self.grid[0])[:, None], np.fft.rfftfreq(self.grid[1])
        roughness = 4 * np.sin(np.pi * rows) ** 2 + 4 * np.sin(np.pi * columns) ** 2
        placed = np.roll(self.pad(blur), [-(side // 2) for side in blur.shape], (0, 1))

        self.roughness = xp.asarray(roughness, blur.dtype)
        self.seen = xp.asarray(self.pad(np.ones(shape, blur.dtype)))
        self.kernel = xp.fft.rfft2(xp.asarray(placed))
        self.adjoint, self.power = self.kernel.conj(), abs(self.kernel) ** 2

    def pad(self, values: Array) -> Array:
        return np.pad(values, [(0, more) for more in np.subtract(self.grid, values.shape)])

    def extend(self, frame: Array) -> Array:
        """With ramps from the last row round to the first, and then likewise for columns."""
        for length in self.grid:
            gap = length - len(frame)
            shares = self.xp.arange(1, gap + 1, dtype=frame.dtype)[:, None] / (gap + 1)
            frame = self.xp.concatenate([frame, frame[-1] + shares * (frame[0] - frame[-1])]).T
        return self.xp.ascontiguousarray(frame)

    def crop(self, grid: Array) -> Array:
        return grid[: self.shape[0], : self.shape[1]]

    def slopes(self, image: Array) -> Array:
        return self.xp.stack([self.xp.roll(image, -1, axis) - image for axis in (0, 1)])

    def total_variation(self, frame: Array, weight: float = 0.001, iterations: int = 5) -> Array:
        xp, fft, observed = self.xp, self.xp.fft, self.extend(frame)
        mu, rho, relaxation = 0.3, 30 * weight, 1.7
        divisor = mu * self.power + rho * self.roughness
        blur, slopes, blur_dual, slopes_dual = observed, self.slopes(observed), 0, 0

        for left in reversed(range(iterations)):
            down, across = slopes - slopes_dual
            pull = xp.roll(down, 1, 0) - down + xp.roll(across, 1, 1) - across
            spectrum = mu * self.adjoint * fft.rfft2(blur - blur_dual) + rho * fft.rfft2(pull)
            spectrum /= divisor
            scene = fft.irfft2(spectrum, self.grid)
            if not left:
                break
            blurred = fft.irfft2(self.kernel * spectrum, self.grid)
            total = blur + relaxation * (blurred - blur) + blur_dual
            blur = (self.seen * observed + mu * total) / (self.seen + mu)
            blur_dual = total - blur
            total = slopes + relaxation * (self.slopes(scene) - slopes) + slopes_dual
            slopes = total * (1 - weight / rho / xp.maximum(xp.hypot(*total), weight / rho))
            slopes_dual = total - slopes
        return self.crop(scene)

    def convolve(self, image: Array, spectrum: Array) -> Array:
        return self.xp.fft.irfft2(self.xp.fft.rfft2(image) * spectrum, self.grid)

    def richardson_lucy(self, frame: Array, iterations: int = 20) -> Array:
        xp = self.xp
        scene = guess = self.extend(xp.maximum(frame, 1e-6))
        observed, last_step = self.seen * scene, xp.zeros_like(scene)
        weight = self.convolve(self.seen, self.adjoint) + 0.01

        for _ in range(iterations):
            ratio = observed / xp.maximum(self.convolve(guess, self.kernel), 1e-6)
            before, scene = scene, guess * (self.convolve(ratio, self.adjoint) + 0.01) / weight
            step = scene - guess
            push = xp.clip((step * last_step).sum() / ((last_step**2).sum() + 1e-30), 0, 1)
            guess, last_step = xp.maximum(scene + push * (scene - before), 1e-9), step
        return self.crop(scene)
