#!/usr/bin/python3
"""Times the CPU back end beside its peers, and prints the tables of docs/performance-cpu.md."""

import argparse
import importlib.util
import shutil
import sys
from pathlib import Path

import numpy as np
from contenders import (
    Array,
    Contender,
    Gst,
    Table,
    filter2d,
    gaussian_taps,
    gaussianblur,
    milliseconds,
    opencv,
    ours,
    print_table,
    race,
    random_taps,
    scipy_kept_spectrum,
    speed_up,
    time_ffmpeg,
)

BOX_RADII = (15, 100, 500)
SIGMAS = (0.75, 1.75, 7.75, 15.75)


def on_each_processor(taps: Array, **settings: str) -> dict[str, Contender]:
    """The element as it is and, where that has wider vectors, as most processors would run it."""
    widest, capped = (ours(taps, "GRAY8", 1, isa, **settings) for isa in ("", "avx2"))
    if capped.stats["device"] == widest.stats["device"]:
        return {"`cufftconvolve`": widest}
    return {"`cufftconvolve`": widest, "held to AVX2": capped}


def compare(
    mine: dict[str, Contender], peers: dict[str, Contender], seconds: float
) -> dict[str, str]:
    """A row of the peers' times, and of ours with their speed-ups over the fastest peer."""
    race([*mine.values(), *peers.values()], seconds)
    row = {title: milliseconds(peer.best) for title, peer in peers.items()}
    for title, contender in mine.items():
        row[title] = milliseconds(contender.best)
        if peers:
            row[title] += f" ({speed_up(min(p.best for p in peers.values()), contender.best)})"
    return row


def measure_blurs(seconds: float) -> Table:
    """The shapes for which OpenCV has a function of their own."""
    table: Table = {}
    for radius in BOX_RADII:
        taps = np.ones((2 * radius + 1,) * 2)
        mine = on_each_processor(taps, shape="box", radius=str(radius))
        peer = opencv("blur", taps, ksize=taps.shape)
        table[f"`shape=box radius={radius}`"] = compare(mine, {"OpenCV": peer}, seconds)
    for sigma in SIGMAS:
        taps = gaussian_taps(sigma, round(4 * sigma))
        mine = on_each_processor(taps, shape="gaussian", sigma=str(sigma))
        peer = opencv("GaussianBlur", taps, ksize=taps.shape, sigmaX=sigma)
        table[f"`shape=gaussian sigma={sigma}`"] = compare(mine, {"OpenCV": peer}, seconds)
    return table


def measure_size(size: int, absent: set[str], seconds: float) -> dict[str, str]:
    taps = random_taps(size)
    makers = {"cv2": ("`filter2D`", filter2d), "scipy": ("SciPy", scipy_kept_spectrum)}
    peers = {title: make(taps) for name, (title, make) in makers.items() if name not in absent}
    return compare(on_each_processor(taps), peers, seconds)


def measure_settings(size: int, isa: str, seconds: float) -> dict[str, str]:
    """What each setting multiplies a frame's time by, and the memory that plain frames take."""
    taps = random_taps(size)

    def grey(scale: int = 1, **settings: str) -> Contender:
        return ours(taps, "GRAY8", scale, isa, **settings)

    def rgba_light(**settings: str) -> Contender:
        return ours(taps, "RGBA", 1, isa, linear_light="true", **settings)

    plain, huge, threaded = grey(), grey(4), grey(n_threads="2")
    light, colour_light = grey(linear_light="true"), rgba_light()
    premultiplied = rgba_light(alpha_mode="premultiply")
    pairs = {
        "I420, not GRAY8": (ours(taps, "I420", 1, isa), plain),
        "NV12, not GRAY8": (ours(taps, "NV12", 1, isa), plain),
        "RGBA, not GRAY8": (ours(taps, "RGBA", 1, isa), plain),
        "7680×4320, which is 16 times the pixels": (huge, plain),
        "`linear-light`": (light, plain),
        "`highlight-boost`, in linear light": (
            grey(linear_light="true", highlight_boost="4"),
            light,
        ),
        "`dither`, in linear light": (grey(linear_light="true", dither="bayer"), light),
        "`alpha-mode=premultiply`, on RGBA in linear light": (premultiplied, colour_light),
        "`glow`, not `premultiply`": (rgba_light(alpha_mode="glow"), premultiplied),
        "`fusion=off`": (grey(fusion="off"), plain),
        "SSE2 or NEON only": (ours(taps, isa="baseline"), plain),
    }
    column = {}
    for title, (new, old) in pairs.items():
        race([new, old], seconds / 4)
        column[title] = f"{new.best / old.best:.2f}"
    race([threaded, plain], seconds / 4)
    column["2 threads, by the clock"] = f"{threaded.best_elapsed / plain.best_elapsed:.2f}"
    for title, contender in (("1920×1080", plain), ("7680×4320", huge)):
        column[f"memory at {title}, in MB"] = f"{contender.stats['memory'] / 1e6:.2f}"
    return column


def measure_filters(absent: set[str], seconds: float) -> Table:
    """The filters that a pipeline would otherwise use, each on a job that it can do."""
    table: Table = {}

    def add(title: str, job: str, theirs: float, mine: Contender) -> None:
        table[title] = {
            "job": job,
            "its time": milliseconds(theirs),
            "`cufftconvolve`": milliseconds(mine.best),
            "speed-up": speed_up(theirs, mine.best),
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
    parser.add_argument("--seconds", type=float, default=6, help="of timing for each size")
    parser.add_argument(
        "--isa",
        choices=("avx2", "avx512"),
        default="",
        help="the widest vectors for the table of settings",
    )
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
    if "cv2" not in absent:
        print_table("Blur", measure_blurs(options.seconds / 2))
    print_table("K", {str(k): measure_size(k, absent, options.seconds) for k in options.sizes})

    settings: Table = {}
    for size in options.sizes[::2]:
        for title, cell in measure_settings(size, options.isa, options.seconds).items():
            settings.setdefault(title, {})[str(size)] = cell
    print_table("K", settings)
    print_table("Filter", measure_filters(absent, options.seconds))


if __name__ == "__main__":
    main()
