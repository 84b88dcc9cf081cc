#!/usr/bin/python3
"""Hides what the application finds in a video, with each frame's own boxes.

    boxes.py v4l2src autovideosink
    boxes.py "filesrc location=in.mp4 ! decodebin" autovideosink

Needs PyGObject and NumPy (Debian: python3-gst-1.0 and python3-numpy).
"""

import argparse
import sys

import gi
import numpy as np
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
from gi.repository import Gst


def find_boxes(frame: NDArray[np.uint8]) -> list[tuple[int, int, int, int]]:
    """Stands in for a detector: the x, y, width and height of whatever is bright."""
    rows, columns = np.nonzero(frame.mean(axis=2) > 128)
    if len(rows) == 0:
        return []
    return [(columns.min(), rows.min(), int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1)]


def set_boxes(pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
    """Runs just before the element takes this frame, so the regions apply to that very one."""
    frame, fields = info.get_buffer(), pad.get_current_caps().get_structure(0)
    width, height = fields.get_value("width"), fields.get_value("height")
    boxes = [(0, 0, width, height)]  # the frame goes on even if the detector fails
    try:
        pixels = np.frombuffer(frame.extract_dup(0, frame.get_size()), np.uint8)
        boxes = find_boxes(pixels.reshape(height, -1, 4)[:, :width, :3])
    finally:
        regions = "; ".join(" ".join(map(str, box)) for box in boxes)
        pad.get_parent_element().set_property("regions", regions)
    return Gst.PadProbeReturn.OK


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", help="elements that give video, in launch syntax")
    parser.add_argument("sink", help="elements that take it")
    options = parser.parse_args()

    Gst.init(None)
    pipeline = Gst.parse_launch(
        f"{options.source} ! videoconvert ! video/x-raw,format=RGBx "
        f"! cufftregion name=hide margin=0.25 ! videoconvert ! {options.sink}"
    )
    frames = pipeline.get_by_name("hide").get_static_pad("sink")
    frames.add_probe(Gst.PadProbeType.BUFFER, set_boxes)

    pipeline.set_state(Gst.State.PLAYING)
    ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
    while not (end := pipeline.get_bus().timed_pop_filtered(Gst.SECOND // 10, ends)):
        pass  # so that Ctrl-C is seen
    pipeline.set_state(Gst.State.NULL)
    if end.type == Gst.MessageType.ERROR:
        sys.exit(end.parse_error().gerror.message)


if __name__ == "__main__":
    main()
