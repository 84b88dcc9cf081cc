#!/usr/bin/python3
"""Times cufftmatch beside OpenCV's matchTemplate, each on one thread, for docs/performance-cpu.md.

Each has to find where the template was cut from, and their scores must agree all over the frame,
before they are timed. They take turns, and each one's best processor time counts.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from contenders import (
    HEIGHT,
    WIDTH,
    Array,
    Contender,
    Gst,
    Pipeline,
    Table,
    make_frame,
    milliseconds,
    print_table,
    race,
    speed_up,
)

LEFT, TOP = 701, 333
SIZES = (16, 32, 64, 128, 256)
TOLERANCE = 1e-3


def check(name: str, place: tuple[float, ...], score: float) -> None:
    if tuple(round(side) for side in place) != (LEFT, TOP) or abs(score - 1) > TOLERANCE:
        sys.exit(f"{name} finds a score of {score} at {place}, and not 1 at {LEFT, TOP}.")


def new_pipeline(template: Array, mask: Array | None, settings: str) -> Pipeline:
    pixels = np.dstack([template] if mask is None else [template, mask]).astype(np.float32)
    height, width, channels = pixels.shape
    caps = f"video/x-cufft-float,width={width},height={height},channels={channels}"
    values = Gst.Buffer.new_wrapped(pixels.tobytes())
    element = Gst.parse_launch(
        f"cufftmatch backend=cpu n-threads=1 max-matches=1 template-alpha=weight {settings}"
    )
    element.props.template = Gst.Sample.new(values, Gst.Caps.from_string(caps), None, None)
    return Pipeline(element, "GRAY8", WIDTH, HEIGHT)


def our_scores(template: Array, mask: Array | None) -> Array:
    pipeline = new_pipeline(template, mask, "output=scores")
    pipeline.run()
    buffer = pipeline.sink.props.last_sample.get_buffer()
    codes = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), "<u2")
    return codes.reshape(HEIGHT, WIDTH) / 65535


def ours(template: Array, mask: Array | None) -> Contender:
    pipeline = new_pipeline(template, mask, "")
    pipeline.run()

    message = pipeline.pipeline.get_bus().pop_filtered(Gst.MessageType.ELEMENT)
    if not message:
        sys.exit("cufftmatch finds nothing.")
    x, y, score = (message.get_structure().get_value(name) for name in ("x", "y", "score"))
    check("cufftmatch", (x, y), score)
    return Contender(pipeline.run)


def opencv(frame: Array, template: Array, mask: Array | None) -> tuple[Contender, Array]:
    """The scores alone: looking for their peak is left out of its time."""
    match = partial(cv2.matchTemplate, frame, template, cv2.TM_CCOEFF_NORMED, mask=mask)
    scores = match()
    _, score, _, place = cv2.minMaxLoc(scores)
    check("OpenCV", place, score)
    return Contender(lambda: match(scores)), scores


def measure(size: int, masked: bool, seconds: float) -> dict[str, str]:
    frame = make_frame("GRAY8").reshape(HEIGHT, WIDTH)
    template = frame[TOP : TOP + size, LEFT : LEFT + size].copy()
    offsets = np.arange(size) - (size - 1) / 2
    mask = (np.hypot(offsets, offsets[:, None]) < size / 2).astype(np.uint8) if masked else None
    if mask is not None:
        template *= mask

    mine, (theirs, scores) = ours(template, mask), opencv(frame, template, mask)
    inside = our_scores(template, mask)[: scores.shape[0], : scores.shape[1]]
    difference = np.abs(inside - scores.clip(0)).max()
    if not difference <= TOLERANCE:
        sys.exit(f"Under {size}×{size}, a score differs from OpenCV's by {difference}.")

    race([mine, theirs], seconds)
    return {
        "`cufftmatch`": milliseconds(mine.best),
        "`matchTemplate`": milliseconds(theirs.best),
        "speed-up": speed_up(theirs.best, mine.best),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    build = Path(__file__).resolve().parents[2] / "build"
    parser.add_argument("--build", type=Path, default=build, help="the Meson build folder")
    parser.add_argument("--seconds", type=float, default=4, help="of timing for each size")
    options = parser.parse_args()

    Gst.init(None)
    Gst.Plugin.load_file(str(options.build / "elements" / "libgstcufft.so"))
    cv2.setNumThreads(1)

    print(f"OpenCV {cv2.__version__}; best milliseconds a frame.")
    for title, masked in (("Opaque template", False), ("Masked by a disc", True)):
        table: Table = {f"{size}×{size}": measure(size, masked, options.seconds) for size in SIZES}
        print_table(title, table)


if __name__ == "__main__":
    main()
