#!/usr/bin/python3
"""Blurs the background of a video by masks that the application makes, one for each frame.

    masks.py v4l2src autovideosink
    masks.py "filesrc location=in.mp4 ! decodebin" autovideosink

Needs PyGObject and NumPy (Debian: python3-gst-1.0 and python3-numpy).
"""

import argparse
import sys

import gi
import numpy as np
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
from gi.repository import Gst

LATENCY = 50 * Gst.MSECOND  # that a live frame may wait for its mask


def find_subject(frame: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Stands in for a model: whatever is bright is the subject. A mask may have any size."""
    return (frame[::2, ::2].mean(axis=2) > 128).astype(np.float32)


def send_mask(pad: Gst.Pad, info: Gst.PadProbeInfo, masks: Gst.Element) -> Gst.PadProbeReturn:
    frame, fields = info.get_buffer(), pad.get_current_caps().get_structure(0)
    pixels = np.frombuffer(frame.extract_dup(0, frame.get_size()), np.uint8)
    mask = find_subject(pixels.reshape(fields.get_value("height"), -1, 4)[..., :3])

    # The frame's timestamp and segment give the mask the same running time.
    buffer = Gst.Buffer.new_wrapped(mask.tobytes())
    buffer.pts, buffer.duration = frame.pts, frame.duration
    segment = pad.get_sticky_event(Gst.EventType.SEGMENT, 0).parse_segment()
    height, width = mask.shape
    caps = Gst.Caps.from_string(
        f"video/x-cufft-float,width={width},height={height},channels=1,framerate=0/1"
    )
    masks.emit("push-sample", Gst.Sample.new(buffer, caps, segment, None))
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
        f"! cufftdefocus name=blur latency={LATENCY} ! videoconvert ! {options.sink} "
        "appsrc name=masks format=time handle-segment-change=true ! blur.map"
    )
    frames = pipeline.get_by_name("blur").get_static_pad("sink")
    frames.add_probe(Gst.PadProbeType.BUFFER, send_mask, pipeline.get_by_name("masks"))

    pipeline.set_state(Gst.State.PLAYING)
    ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
    while not (end := pipeline.get_bus().timed_pop_filtered(Gst.SECOND // 10, ends)):
        pass  # so that Ctrl-C is seen
    pipeline.set_state(Gst.State.NULL)
    if end.type == Gst.MessageType.ERROR:
        sys.exit(end.parse_error().gerror.message)


if __name__ == "__main__":
    main()
