#!/usr/bin/python3
"""Times the CPU back end beside its peers, and prints the tables of docs/performance-cpu.md.

Every contender's output is checked against float64 sums before it is timed. Contenders take turns,
and each one's best time counts, so that a busy moment does not favour any of them. Times are
processor time, as other programs would interrupt the slow contenders most; only the speed-up on
two threads goes by the clock, and needs two idle cores.
"""

import argparse
import importlib.util
import itertools
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst

WIDTH, HEIGHT = 1920, 1080
N_FRAMES = 4  # that take turns, so that none is found in a core's own caches
N_PROBES = 60  # samples of each plane that are checked, besides its corners
ISAS = {"baseline": "Baseline vectors", "avx2": "AVX2", "avx512": "AVX-512"}

Array = np.ndarray[Any, Any]
Table = dict[str, dict[str, str]]  # by row and then by column


@dataclass
class Contender:
    run: Callable[[], object]  # filters the next frame
    n_samples: int = WIDTH * HEIGHT
    stats: dict[str, Any] = field(default_factory=dict)
    best: float = float("inf")  # seconds of the calling thread
    best_elapsed: float = float("inf")


def planes_of(frame: Array, video_format: str, width: int, height: int) -> list[Array]:
    """Views of the planes that are filtered."""
    if video_format in ("RGBA", "AYUV"):
        first = video_format == "AYUV"
        return [frame[first + i :: 4].reshape(height, width) for i in range(3)]
    luma, rest = frame[: width * height].reshape(height, width), frame[width * height :]
    chroma = {"GRAY8": [], "I420": np.split(rest, 2), "NV12": [rest[::2], rest[1::2]]}
    return [luma] + [plane.reshape(height // 2, width // 2) for plane in chroma[video_format]]


@cache
def make_frame(video_format: str, width: int = WIDTH, height: int = HEIGHT) -> Array:
    """Noise on large blocks, which the largest kernel does not flatten."""
    rng = np.random.default_rng(1)
    halves = {"GRAY8": 2, "I420": 3, "NV12": 3, "RGBA": 8, "AYUV": 8}[video_format]
    frame = rng.integers(0, 96, width * height * halves // 2, np.uint8)
    for plane in planes_of(frame, video_format, width, height):
        blocks = rng.integers(0, 160, (6, 8), np.uint8)
        plane += blocks.repeat(plane.shape[0] // 6, 0).repeat(plane.shape[1] // 8, 1)
    return frame


def random_taps(size: int) -> Array:
    """Whole numbers up to 255, which FFmpeg can take as a picture."""
    return np.random.default_rng(size).integers(1, 256, (size, size)).astype(np.float64)


def gaussian_taps(sigma: float, reach: int) -> Array:
    line = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.outer(line, line)


def halve(taps: Array) -> Array:
    """The taps for chroma that is subsampled both ways."""
    reach = len(taps) // 2
    wide, narrow = np.arange(-reach, reach + 1), np.arange((reach + 1) // 2 * 2 + 1)
    shares = np.maximum(0, 1 - np.abs(wide / 2 - (narrow[:, None] - narrow[-1] // 2)))
    return shares @ taps @ shares.T


def to_light(code: Array) -> Array:
    level = code / 255
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def check(
    name: str, source: Array, result: Array, taps: Array, linear: bool = False, margin: int = 0
) -> None:
    """Exits unless probes of `result`, `margin` or more from its edges, are within one code."""
    last = np.array(source.shape) - 1 - margin
    probes = np.random.default_rng(2).integers(margin, last, (N_PROBES, 2)).tolist()
    offsets = len(taps) // 2 - np.arange(len(taps))
    for y, x in probes + list(itertools.product((margin, last[0]), (margin, last[1]))):
        window = source.take(y + offsets, 0, mode="clip").take(x + offsets, 1, mode="clip")
        expected = np.average(to_light(window) if linear else window, weights=taps)
        if linear:
            expected = np.interp(expected, to_light(np.arange(256)), np.arange(256))
        if abs(round(expected) - int(result[y, x])) > 1:
            sys.exit(f"{name} gives {result[y, x]} at {x},{y}, where {expected:.2f} is right.")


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
    caps = f"video/x-cufft-float,width={len(taps)},height={len(taps)},channels=1"
    kernel = Gst.Buffer.new_wrapped(taps.astype(np.float32).tobytes())
    element = Gst.ElementFactory.make("cufftconvolve")
    element.props.kernel = Gst.Sample.new(kernel, Gst.Caps.from_string(caps), None, None)
    for name, value in {"backend": "cpu", "n_threads": "1", **settings}.items():
        Gst.util_set_object_arg(element, name.replace("_", "-"), value)

    os.environ["GST_CUFFT_CPU_ISA"] = isa
    pipeline = Pipeline(element, video_format, scale * WIDTH, scale * HEIGHT)
    planes = pipeline.planes()
    for source, result in planes:
        plane_taps = taps if len(source) == scale * HEIGHT else halve(taps)
        check(
            f"cufftconvolve on {video_format}",
            source,
            result,
            plane_taps,
            "linear_light" in settings,
        )
    stats = {name: element.props.stats.get_value(name) for name in ("device", "path", "memory")}
    return Contender(pipeline.run, sum(source.size for source, _ in planes), stats)


def array_peer(name: str, convolve: Callable[[Array], Array], taps: Array) -> Contender:
    source = make_frame("GRAY8").reshape(HEIGHT, WIDTH)
    frames = itertools.cycle([source.copy() for _ in range(N_FRAMES)])
    check(name, source, convolve(source), taps)
    return Contender(lambda: convolve(next(frames)))


def opencv(taps: Array) -> Contender:
    import cv2

    cv2.setNumThreads(1)
    flipped = (taps[::-1, ::-1] / taps.sum()).astype(np.float32)
    target = np.empty((HEIGHT, WIDTH), np.uint8)
    border = cv2.BORDER_REPLICATE
    return array_peer(
        "OpenCV", lambda x: cv2.filter2D(x, -1, flipped, target, borderType=border), taps
    )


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
        check("gaussianblur", source, result, gaussian_taps(sigma, reach), margin=reach)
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
        check("FFmpeg", source, result, taps, margin=len(taps))
        short, long = (min(run(n_frames, "null")[0] for _ in range(3)) for n_frames in (1, 11))
    return (long - short) / 10


def race(contenders: Iterable[Contender], seconds: float) -> None:
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        for contender in contenders:
            for _ in range(2):  # the first refills the caches that the others emptied
                start, used = time.perf_counter(), time.thread_time()
                contender.run()
                contender.best = min(contender.best, time.thread_time() - used)
                contender.best_elapsed = min(contender.best_elapsed, time.perf_counter() - start)


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.{2 if seconds < 0.01 else 1}f}"


def measure_size(size: int, absent: set[str], seconds: float) -> tuple[dict[str, str], ...]:
    """One kernel size's row of the table of peers, and its column of the table of variants."""
    taps = random_taps(size)
    base, staged = ours(taps), ours(taps, fusion="off")
    makers = {"cv2": ("`filter2D`", opencv), "scipy": ("SciPy", scipy_kept_spectrum)}
    peers = {title: make(taps) for name, (title, make) in makers.items() if name not in absent}
    threaded, huge = ours(taps, n_threads="2"), ours(taps, scale=4)
    variants = {name: ours(taps, name) for name in ("I420", "NV12", "RGBA")}
    variants |= {"`linear-light`": ours(taps, linear_light="true"), "7680×4320": huge}
    for isa, title in ISAS.items():
        capped = ours(taps, isa=isa)
        if capped.stats["device"] == base.stats["device"]:
            break
        variants[title] = capped
    race([base, threaded, staged, *peers.values(), *variants.values()], seconds)

    row = {"path": base.stats["path"], "`cufftconvolve`": milliseconds(base.best)}
    row |= {title: milliseconds(peer.best) for title, peer in peers.items()}
    if peers:
        row["speed-up"] = f"**{min(peer.best for peer in peers.values()) / base.best:.1f}**"
    row["`fusion=off`"] = milliseconds(staged.best)

    column = {"Speed-up on 2 threads": f"{base.best_elapsed / threaded.best_elapsed:.2f}"}
    for title, variant in variants.items():
        column[title] = f"{variant.best / variant.n_samples / (base.best / base.n_samples):.2f}"
    for title, contender in (("1920×1080", base), ("7680×4320", huge)):
        column[f"MB at {title}"] = f"{contender.stats['memory'] / 1e6:.2f}"
    return row, column


def measure_filters(absent: set[str], seconds: float) -> Table:
    """The filters that a pipeline would otherwise use, each on a job that it can do."""
    table: Table = {}

    def add(title: str, job: str, theirs: float, mine: Contender) -> None:
        table[title] = {
            "job": job,
            "its time": milliseconds(theirs),
            "`cufftconvolve`": milliseconds(mine.best),
            "speed-up": f"**{theirs / mine.best:.0f}**",
        }

    if "ffmpeg" not in absent:
        mine = ours(random_taps(31))
        race([mine], seconds / 4)
        add("FFmpeg's `convolve`", "GRAY8, K = 31", time_ffmpeg(random_taps(31)), mine)
    if "gaussianblur" not in absent:
        theirs, mine = gaussianblur(6), ours(gaussian_taps(6, 15), "AYUV")
        race([theirs, mine], seconds / 2)
        add("GStreamer's `gaussianblur`", "AYUV, σ = 6, K = 31", theirs.best, mine)
    return table


def print_table(corner: str, table: Table) -> None:
    columns = list(next(iter(table.values()), []))
    lines = [[corner, *columns], ["---"] * (len(columns) + 1)]
    lines += [[title, *cells.values()] for title, cells in table.items()]
    if table:
        print("", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    build = Path(__file__).resolve().parents[2] / "build"
    parser.add_argument("--build", type=Path, default=build, help="the Meson build folder")
    parser.add_argument(
        "--sizes",
        type=int,
        nargs="+",
        default=[3, 7, 15, 31, 63, 127, 255, 511],
        help="odd kernel sizes",
    )
    parser.add_argument("--seconds", type=float, default=12, help="of timing for each size")
    parser.add_argument(
        "--skip-absent", action="store_true", help="leave out peers that are not installed"
    )
    options = parser.parse_args()
    if options.seconds <= 0 or any(size < 1 or size % 2 == 0 for size in options.sizes):
        parser.error("Sizes are odd and positive, and the time is above 0.")

    Gst.init(None)
    plugin = options.build / "elements" / "libgstcufft.so"
    if not plugin.exists():
        sys.exit(f"There is no {plugin}. Build the project, or name its folder with --build.")
    Gst.Plugin.load_file(str(plugin))

    found = {name: importlib.util.find_spec(name) is not None for name in ("cv2", "scipy")}
    found["ffmpeg"] = shutil.which("ffmpeg") is not None
    found["gaussianblur"] = Gst.ElementFactory.find("gaussianblur") is not None
    absent = {name for name, present in found.items() if not present}
    if absent and not options.skip_absent:
        sys.exit(f"Not installed: {', '.join(sorted(absent))}. Install them, or use --skip-absent.")

    print(f"{ours(random_taps(1)).stats['device']}; best milliseconds a frame.")
    peers: Table = {}
    variants: Table = {}
    for size in options.sizes:
        peers[str(size)], column = measure_size(size, absent, options.seconds)
        for title, cell in column.items():
            variants.setdefault(title, {})[str(size)] = cell
    print_table("K", peers)
    print_table("K", variants)
    print_table("Filter", measure_filters(absent, options.seconds))


if __name__ == "__main__":
    main()
