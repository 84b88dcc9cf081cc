#!/usr/bin/python3
"""Times cufftmatch beside OpenCV's matchTemplate, each on one thread, for docs/matching.md.

Each has to find where the template was cut from before it is timed. They take turns, and each one's
best time counts.
"""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np
from cpu import (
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
)

LEFT, TOP = 701, 333


def check(name: str, place: tuple[float, ...], score: float) -> None:
    if tuple(round(side) for side in place) != (LEFT, TOP) or abs(score - 1) > 1e-3:
        sys.exit(f"{name} finds a score of {score} at {place}, and not 1 at {LEFT, TOP}.")


def ours(template: Array) -> Contender:
    caps = f"video/x-cufft-float,width={len(template)},height={len(template)},channels=1"
    values = Gst.Buffer.new_wrapped(template.astype(np.float32).tobytes())
    element = Gst.parse_launch("cufftmatch backend=cpu n-threads=1 max-matches=1")
    element.props.template = Gst.Sample.new(values, Gst.Caps.from_string(caps), None, None)
    pipeline = Pipeline(element, "GRAY8", WIDTH, HEIGHT)
    pipeline.run()

    message = pipeline.pipeline.get_bus().pop_filtered(Gst.MessageType.ELEMENT)
    if not message:
        sys.exit("cufftmatch finds nothing.")
    x, y, score = (message.get_structure().get_value(name) for name in ("x", "y", "score"))
    check("cufftmatch", (x, y), score)
    return Contender(pipeline.run)


def opencv(frame: Array, template: Array) -> Contender:
    """The scores alone: looking for their peak is left out of its time."""
    scores = cv2.matchTemplate(frame, template, cv2.TM_CCOEFF_NORMED)
    _, score, _, place = cv2.minMaxLoc(scores)
    check("OpenCV", place, score)
    return Contender(lambda: cv2.matchTemplate(frame, template, cv2.TM_CCOEFF_NORMED, scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    build = Path(__file__).resolve().parents[2] / "build"
    parser.add_argument("--build", type=Path, default=build, help="the Meson build folder")
    parser.add_argument("--seconds", type=float, default=4, help="of timing for each size")
    options = parser.parse_args()

    Gst.init(None)
    Gst.Plugin.load_file(str(options.build / "elements" / "libgstcufft.so"))
    cv2.setNumThreads(1)
    frame = make_frame("GRAY8").reshape(HEIGHT, WIDTH)

    print(f"OpenCV {cv2.__version__}; best milliseconds a frame.")
    table: Table = {}
    for size in (16, 32, 64, 128, 256):
        template = frame[TOP : TOP + size, LEFT : LEFT + size].copy()
        mine, theirs = ours(template), opencv(frame, template)
        race([mine, theirs], options.seconds)
        table[f"{size}×{size}"] = {
            "`cufftmatch`": milliseconds(mine.best),
            "`matchTemplate`": milliseconds(theirs.best),
            "speed-up": f"**{theirs.best / mine.best:.1f}**",
        }
    print_table("Template", table)


if __name__ == "__main__":
    main()
