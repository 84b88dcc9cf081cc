#!/usr/bin/python3
"""Times cufftdeconvolve on one thread, and its Richardson-Lucy beside scikit-image's, for
docs/performance-cpu.md.

Ours is first checked against float64. Each one's best processor time counts, and ours includes
reading and writing the 8-bit frame. scikit-image is given float32, at which it is fastest, and
float64, which it uses for any other type.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from contenders import HEIGHT, WIDTH, Contender, Gst, Pipeline, make_frame, milliseconds, race
from restoring import Restorer, disc
from skimage.restoration import richardson_lucy

BLUR = disc(15)
ITERATIONS = 20  # the default


def ours(method: str, iterations: int) -> Contender:
    caps = f"video/x-cufft-float,width={len(BLUR)},height={len(BLUR)},channels=1"
    taps = Gst.Buffer.new_wrapped(BLUR.astype(np.float32).tobytes())
    element = Gst.parse_launch(
        f"cufftdeconvolve backend=cpu n-threads=1 method={method} iterations={iterations}"
    )
    element.props.kernel = Gst.Sample.new(taps, Gst.Caps.from_string(caps), None, None)
    pipeline = Pipeline(element, "GRAY8", WIDTH, HEIGHT)

    source, result = (plane.reshape(HEIGHT, WIDTH) for plane in pipeline.planes()[0])
    grid = tuple(element.props.stats.get_value(f"padded-{side}") for side in ("height", "width"))
    if method == "richardson-lucy":  # its grid leaves out the middle of the ramp
        grid = HEIGHT + 2 * len(BLUR), WIDTH + 2 * len(BLUR)
    restore = getattr(Restorer(source.shape, BLUR, grid), method.replace("-", "_"))
    wanted = (255 * restore(source / 255, iterations=iterations)).clip(0, 255)
    error = np.abs(result - wanted).max()
    if not error <= 1:
        sys.exit(f"{method} is {error:.1f} codes from float64.")
    return Contender(pipeline.run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    build = Path(__file__).resolve().parents[2] / "build"
    parser.add_argument("--build", type=Path, default=build, help="the Meson build folder")
    parser.add_argument("--seconds", type=float, default=30, help="of timing")
    options = parser.parse_args()

    Gst.init(None)
    Gst.Plugin.load_file(str(options.build / "elements" / "libgstcufft.so"))
    frame = make_frame("GRAY8").reshape(HEIGHT, WIDTH) / 255
    variation, lucy = ours("total-variation", 5), ours("richardson-lucy", ITERATIONS)
    peers = {
        kind: Contender(partial(richardson_lucy, frame.astype(kind), BLUR.astype(kind), ITERATIONS))
        for kind in ("float32", "float64")
    }
    race([variation, lucy, *peers.values()], options.seconds)

    print(f"Total variation: {milliseconds(variation.best)} ms a frame")
    print(f"Richardson-Lucy: {milliseconds(lucy.best / ITERATIONS)} ms an iteration")
    for kind, peer in peers.items():
        print(
            f"scikit-image in {kind}: {milliseconds(peer.best / ITERATIONS)}, "
            f"speed-up {peer.best / lucy.best:.1f}"
        )


if __name__ == "__main__":
    main()
