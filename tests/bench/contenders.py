"""What the CPU's benchmarks share: frames, the check against float64, contenders and their race.

Every contender's output is checked against float64 sums before it is timed. Contenders take turns,
and each one's best time counts, so that a busy moment does not favour any of them. Times are
processor time, as other programs would interrupt the slow contenders most.
"""

import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import gi
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "pipelines"))
gi.require_version("Gst", "1.0")
from gi.repository import Gst
from restoring import halve

WIDTH, HEIGHT = 1920, 1080
N_FRAMES = 4  # that take turns, so that none is found in a core's own caches
N_PROBES = 60  # samples of each plane that are checked, besides its corners

Array = np.ndarray[Any, Any]
Table = dict[str, dict[str, str]]  # by row and then by column


@dataclass
class Contender:
    run: Callable[[], object]  # filters the next frame
    stats: dict[str, Any] = field(default_factory=dict)
    best: float = float("inf")  # seconds of the calling thread
    best_elapsed: float = float("inf")


def planes_of(frame: Array, video_format: str, width: int, height: int) -> list[Array]:
    """Views of the planes, by row, column and channel. Alpha is the last of four channels."""
    if video_format == "RGBA":
        return [frame.reshape(height, width, 4)]
    if video_format == "AYUV":
        return [frame.reshape(height, width, 4)[..., 1:]]
    luma, rest = frame[: width * height].reshape(height, width, 1), frame[width * height :]
    chroma = {"GRAY8": [], "I420": np.split(rest, 2), "NV12": [rest[::2], rest[1::2]]}
    return [luma] + [plane.reshape(height // 2, width // 2, 1) for plane in chroma[video_format]]


@cache
def make_frame(video_format: str, width: int = WIDTH, height: int = HEIGHT) -> Array:
    """Noise on large blocks, which the largest kernel does not flatten."""
    rng = np.random.default_rng(1)
    halves = {"GRAY8": 2, "I420": 3, "NV12": 3, "RGBA": 8, "AYUV": 8}[video_format]
    frame = rng.integers(0, 96, width * height * halves // 2, np.uint8)
    for plane in planes_of(frame, video_format, width, height):
        blocks = rng.integers(0, 160, (6, 8, plane.shape[2]), np.uint8)
        plane += blocks.repeat(plane.shape[0] // 6, 0).repeat(plane.shape[1] // 8, 1)
    return frame


def random_taps(size: int) -> Array:
    """Whole numbers up to 255, which FFmpeg can take as a picture."""
    return np.random.default_rng(size).integers(1, 256, (size, size)).astype(np.float64)


def gaussian_taps(sigma: float, reach: int) -> Array:
    line = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.outer(line, line)


def to_light(level: Array) -> Array:
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def filter_window(codes: Array, taps: Array, settings: Mapping[str, str]) -> Array:
    """The colours' codes for one pixel, as docs/arithmetic.md defines them."""
    linear, alpha_mode = "linear_light" in settings, settings.get("alpha_mode")
    boost = 1 - 2 ** -float(settings.get("highlight_boost", 0))
    weights = taps / taps.sum()

    colours = to_light(codes[..., :3] / 255) if linear else codes[..., :3] / 255
    colours /= 1 - boost * colours.max(2, keepdims=True)
    if alpha_mode:
        weights = weights * codes[..., 3] / 255
    colour, alpha = np.tensordot(weights, colours), weights.sum()
    colour /= 1 + boost * colour.max() / alpha
    colour /= max(alpha, colour.max()) if alpha_mode == "glow" else alpha
    every_code = np.arange(256)
    return np.interp(colour, to_light(every_code / 255), every_code) if linear else 255 * colour


def check(
    name: str, source: Array, result: Array, taps: Array, margin: int = 0, /, **settings: str
) -> None:
    """Exits unless probes of `result`, `margin` or more from its edges, are within one code."""
    source, result = np.atleast_3d(source, result)
    last = np.array(source.shape[:2]) - 1 - margin
    probes = np.random.default_rng(2).integers(margin, last, (N_PROBES, 2)).tolist()
    offsets = len(taps) // 2 - np.arange(len(taps))
    for y, x in probes + list(itertools.product((margin, last[0]), (margin, last[1]))):
        window = source.take(y + offsets, 0, mode="clip").take(x + offsets, 1, mode="clip")
        expected, found = filter_window(window, taps, settings), result[y, x, :3]
        if not np.abs(expected.round() - found).max() <= 1:
            sys.exit(f"{name} gives {found} at {x},{y}, where {expected.round(2)} is right.")


class Pipeline:
    """One element, which filters on the caller's thread."""

    def __init__(self, element: Gst.Element, video_format: str, width: int, height: int) -> None:
        self.shape = (video_format, width, height)
        self.pad = element.get_static_pad("sink")
        self.sink = Gst.parse_launch("fakesink sync=false async=false")
        self.pipeline = Gst.Pipeline()
        self.pipeline.add(element)
        self.pipeline.add(self.sink)
        element.link(self.sink)
        self.pipeline.set_state(Gst.State.PLAYING)

        caps = f"video/x-raw,format={video_format},width={width},height={height},framerate=25/1"
        segment = Gst.Segment()
        segment.init(Gst.Format.TIME)
        self.pad.send_event(Gst.Event.new_stream_start("bench"))
        self.pad.send_event(Gst.Event.new_caps(Gst.Caps.from_string(caps)))
        self.pad.send_event(Gst.Event.new_segment(segment))
        self.buffers = itertools.cycle(make_buffers(*self.shape))

    def __del__(self) -> None:
        self.pipeline.set_state(Gst.State.NULL)

    def run(self) -> None:
        if self.pad.chain(next(self.buffers)) != Gst.FlowReturn.OK:
            message = self.pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
            sys.exit(message.parse_error()[0].message if message else "A frame was refused.")

    def planes(self) -> list[tuple[Array, Array]]:
        """Filters a frame, and pairs its planes with the result's."""
        self.run()
        buffer = self.sink.props.last_sample.get_buffer()
        result = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.uint8)
        frames = (make_frame(*self.shape), result)
        return list(zip(*(planes_of(frame, *self.shape) for frame in frames), strict=True))


@cache
def make_buffers(video_format: str, width: int, height: int) -> list[Gst.Buffer]:
    data = make_frame(video_format, width, height).tobytes()
    return [Gst.Buffer.new_wrapped(data) for _ in range(N_FRAMES)]


def ours(
    taps: Array, video_format: str = "GRAY8", scale: int = 1, isa: str = "", **settings: str
) -> Contender:
    """It is checked against `taps`, and is given them unless `settings` have a shape."""
    element = Gst.ElementFactory.make("cufftconvolve")
    if "shape" not in settings:
        caps = f"video/x-cufft-float,width={len(taps)},height={len(taps)},channels=1"
        kernel = Gst.Buffer.new_wrapped(taps.astype(np.float32).tobytes())
        element.props.kernel = Gst.Sample.new(kernel, Gst.Caps.from_string(caps), None, None)
    for name, value in {
        "backend": "cpu",
        "n_threads": "1",
        "alpha_mode": "copy",
        **settings,
    }.items():
        Gst.util_set_object_arg(element, name.replace("_", "-"), value)

    os.environ["GST_CUFFT_CPU_ISA"] = isa
    pipeline = Pipeline(element, video_format, scale * WIDTH, scale * HEIGHT)
    for source, result in pipeline.planes():
        plane_taps = taps if len(source) == scale * HEIGHT else halve(taps)
        check(
            f"cufftconvolve on {video_format} with {settings}",
            source,
            result,
            plane_taps,
            **settings,
        )
    stats = {name: element.props.stats.get_value(name) for name in ("device", "path", "memory")}
    return Contender(pipeline.run, stats)


def array_peer(name: str, convolve: Callable[[Array], Array], taps: Array) -> Contender:
    source = make_frame("GRAY8").reshape(HEIGHT, WIDTH)
    frames = itertools.cycle([source.copy() for _ in range(N_FRAMES)])
    check(name, source, convolve(source), taps)
    return Contender(lambda: convolve(next(frames)))


def opencv(function: str, taps: Array, **arguments: object) -> Contender:
    """The `arguments` must make `function` filter by `taps`."""
    import cv2

    cv2.setNumThreads(1)
    arguments |= {"dst": np.empty((HEIGHT, WIDTH), np.uint8), "borderType": cv2.BORDER_REPLICATE}
    return array_peer(function, partial(getattr(cv2, function), **arguments), taps)


def filter2d(taps: Array) -> Contender:
    flipped = (taps[::-1, ::-1] / taps.sum()).astype(np.float32)
    return opencv("filter2D", taps, ddepth=-1, kernel=flipped)


def scipy_kept_spectrum(taps: Array) -> Contender:
    from scipy import fft

    overlap = len(taps) - 1
    shape = [fft.next_fast_len(side + overlap, real=True) for side in (HEIGHT, WIDTH)]
    kept = fft.rfft2((taps / taps.sum()).astype(np.float32), shape)

    def convolve(frame: Array) -> Array:
        spectrum = fft.rfft2(np.pad(frame, overlap // 2, "edge").astype(np.float32), shape)
        spectrum *= kept
        result = fft.irfft2(spectrum, shape, overwrite_x=True)[overlap:, overlap:][:HEIGHT, :WIDTH]
        result += 0.5
        return result.clip(0, 255, out=result).astype(np.uint8)

    return array_peer("SciPy", convolve, taps)


def gaussianblur(sigma: int) -> Contender:
    pipeline = Pipeline(Gst.parse_launch(f"gaussianblur sigma={sigma}"), "AYUV", WIDTH, HEIGHT)
    reach = int(np.ceil(2.5 * sigma))
    for source, result in pipeline.planes():
        check("gaussianblur", source, result, gaussian_taps(sigma, reach), reach)
    return Contender(pipeline.run)


def children_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_ffmpeg(taps: Array) -> float:
    """Seconds a frame: the difference between a long run and a short one leaves start-up out."""
    source = make_frame("GRAY8").reshape(HEIGHT, WIDTH)
    impulse = np.zeros_like(source)
    top, left = (side // 2 - len(taps) // 2 for side in source.shape)
    impulse[top : top + len(taps), left : left + len(taps)] = taps

    with tempfile.TemporaryDirectory() as folder:
        source.tofile(Path(folder, "source"))
        impulse.tofile(Path(folder, "impulse"))
        raw = f"-f rawvideo -pix_fmt gray -s {WIDTH}x{HEIGHT}"

        def run(n_frames: int, output: str) -> tuple[float, bytes]:
            command = (
                f"ffmpeg -v error -nostdin -stream_loop {n_frames - 1} {raw} -i source {raw}"
                f" -i impulse -filter_complex_threads 1 -lavfi convolve=impulse=first -f {output} -"
            )
            start = children_time()
            frames = subprocess.check_output(command.split(), cwd=folder)
            return children_time() - start, frames

        result = np.frombuffer(run(1, "rawvideo")[1], np.uint8).reshape(source.shape)
        check("FFmpeg", source, result, taps, len(taps))
        short, long = (min(run(n_frames, "null")[0] for _ in range(3)) for n_frames in (1, 11))
    return (long - short) / 10


def race(contenders: Sequence[Contender], seconds: float) -> None:
    """Earlier races do not count, for the machine may have been quieter then."""
    for contender in contenders:
        contender.best = contender.best_elapsed = float("inf")
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        for contender in contenders:
            for _ in range(3):  # the first refills the caches that the others emptied
                start, used = time.perf_counter(), time.thread_time()
                contender.run()
                contender.best = min(contender.best, time.thread_time() - used)
                contender.best_elapsed = min(contender.best_elapsed, time.perf_counter() - start)


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.{2 if seconds < 0.01 else 1}f}"


def speed_up(theirs: float, mine: float) -> str:
    return f"**{theirs / mine:.1f}**"


def print_table(corner: str, table: Table) -> None:
    columns = list(next(iter(table.values()), []))
    lines = [[corner, *columns], ["---"] * (len(columns) + 1)]
    lines += [[title, *cells.values()] for title, cells in table.items()]
    if table:
        print("", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
