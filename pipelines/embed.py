#!/usr/bin/python3
"""Filters NumPy arrays: sets a kernel from memory and swaps it while playing, pulls focus with a
controller, and reads and edits a spectrum from a pad probe.

Needs PyGObject, gst-python and NumPy (Debian: python3-gst-1.0 and python3-numpy).
"""

import gi
import numpy as np
from numpy.typing import ArrayLike, NDArray

gi.require_version("Gst", "1.0")
gi.require_version("GstController", "1.0")
from gi.repository import Gst, GstController

FRAME_DURATION = Gst.SECOND // 25

Floats = NDArray[np.float32]


def to_sample(values: ArrayLike) -> Gst.Sample:
    """Wraps a (height, width) or (height, width, 3) array, as a frame or as a kernel."""
    array = np.atleast_3d(np.asarray(values, np.float32))
    height, width, channels = array.shape
    caps = f"video/x-cufft-float,width={width},height={height},channels={channels},framerate=25/1"
    return Gst.Sample.new(Gst.Buffer.new_wrapped(array.tobytes()), Gst.Caps(caps), None, None)


class Filter:
    """A playing pipeline that is called as a function of one frame."""

    def __init__(self, elements: str) -> None:
        self.pipeline = Gst.parse_launch(
            f"appsrc name=source format=time ! {elements} ! appsink name=sink sync=false"
        )
        self.n_frames = 0

    def __enter__(self) -> "Filter":
        self.pipeline.set_state(Gst.State.PLAYING)
        return self

    def __exit__(self, *_: object) -> None:
        self.pipeline.set_state(Gst.State.NULL)

    def __getitem__(self, name: str) -> Gst.Element:
        return self.pipeline.get_by_name(name)

    def __call__(self, frame: NDArray[np.floating]) -> Floats:
        sample = to_sample(frame)
        buffer = sample.get_buffer().copy()
        buffer.pts = self.n_frames * FRAME_DURATION
        self.n_frames += 1
        self["source"].props.caps = sample.get_caps()
        self["source"].emit("push-buffer", buffer)

        result = self["sink"].emit("try-pull-sample", 30 * Gst.SECOND)
        if result is None:
            error = self.pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
            raise RuntimeError(
                error.parse_error().gerror.message if error else "No frame came out."
            )
        pixels = result.get_buffer().extract_dup(0, buffer.get_size())
        return np.frombuffer(pixels, np.float32).reshape(frame.shape)


def swap_kernels() -> None:
    """One bright pixel draws whichever kernel is set."""
    dot = np.zeros((3, 8))
    dot[1, 3] = 160
    kernels = {"blur": [[1, 2, 1], [2, 4, 2], [1, 2, 1]], "streak": [[0, 0, 0, 4, 3, 2, 1]]}

    with Filter("cufftconvolve name=filter") as convolve:
        for title, taps in kernels.items():
            convolve["filter"].props.kernel = to_sample(taps)
            print(title)
            for row in convolve(dot):
                print("".join(f"{round(value):4}" for value in row))


def pull_focus() -> None:
    """The blur's radius falls from 20 pixels to 4 over five frames."""
    dot = np.zeros((64, 64))
    dot[32, 32] = 1
    radius = GstController.InterpolationControlSource(mode=GstController.InterpolationMode.LINEAR)
    radius.set(0, 20)
    radius.set(4 * FRAME_DURATION, 4)

    with Filter("cufftconvolve name=lens shape=disc") as lens:
        binding = GstController.DirectControlBinding.new_absolute(lens["lens"], "radius", radius)
        lens["lens"].add_control_binding(binding)
        areas = [1 / lens(dot).max() for _ in range(5)]
    print("radii of the dot:", *(round(np.sqrt(area / np.pi)) for area in areas))


def remove_strongest_wave(_pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
    """Finds the first channel's strongest frequency but zero, and sets it to nothing."""
    buffer = info.get_buffer()
    meta = buffer.get_custom_meta("GstCufftLayoutMeta")
    channel = meta.get_structure().get_value("channels").unpack()[0]

    # Python's own reference makes the buffer read-only, but not its memory.
    with buffer.peek_memory(0).map(Gst.MapFlags.READ | Gst.MapFlags.WRITE) as mapping:
        shape = channel["rows"], channel["columns"]
        spectrum = np.ndarray(shape, np.complex64, mapping.data, channel["offset"])
        strength = np.abs(spectrum)
        strength[0, 0] = 0
        row, column = np.unravel_index(strength.argmax(), shape)
        spectrum[row, column] = 0
        del spectrum  # the mapping cannot end while an array still points into it
    print(f"strongest wave: {column} cycles across, {row} down")
    return Gst.PadProbeReturn.OK


def edit_spectrum() -> None:
    y, x = np.mgrid[:64, :64]
    striped = 0.5 + 0.25 * np.cos(2 * np.pi * (12 * x + 5 * y) / 64)

    with Filter("cufftforward name=forward padding=none ! cufftinverse ! cufftcrop") as chain:
        pad = chain["forward"].get_static_pad("src")
        pad.add_probe(Gst.PadProbeType.BUFFER, remove_strongest_wave)
        clean = chain(striped)
    print(f"contrast: {np.ptp(striped):.3f} before, {np.ptp(clean):.3f} after")


if __name__ == "__main__":
    Gst.init(None)
    swap_kernels()
    pull_focus()
    edit_spectrum()
