"""cufftdefocus against float64, on a photograph with measured depth.

That is the motorcycle of Middlebury's 2014 stereo set (Scharstein and others), from scikit-image.
"""

import importlib.util
from pathlib import Path

import cv2
import numpy as np
from harness import Skip, attempt, case, main, run
from scipy.ndimage import distance_transform_edt
from scipy.signal import fftconvolve

RADIUS, LAYERS, SHARP_RANGE = 16, 8, 0.1


def motorcycle():
    """The picture, and its nearness. An unknown disparity takes that of the closest known one."""
    package = importlib.util.find_spec("skimage")
    if not package:
        raise Skip("scikit-image is not installed")
    data = Path(package.origin).parent / "data"
    disparity = np.load(data / "motorcycle_disp.npz")["arr_0"]
    _, closest = distance_transform_edt(~np.isfinite(disparity), return_indices=True)
    known = disparity[tuple(closest)]
    picture = cv2.imread(str(data / "motorcycle_left.png"))
    return picture[:, :740], ((known - known.min()) / np.ptp(known))[:, :740]


def blur(planes, radius):
    reach = int(radius) + 1
    distance = np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1])
    disc = np.clip(radius + 0.5 - distance, 0, 1)[..., None]
    padded = np.pad(planes, [(reach, reach), (reach, reach), (0, 0)], "edge")
    return fftconvolve(padded, disc / disc.sum(), "valid", axes=(0, 1))


def reference(picture, nearness, focus):
    """The arithmetic of docs/defocus.md. Alpha goes along as a fourth colour."""
    offset = nearness.astype(float)[..., None] - focus
    place = LAYERS * (offset - offset.clip(-SHARP_RANGE, SHARP_RANGE)) / (1 - SHARP_RANGE)
    opaque = np.dstack([picture, np.ones(nearness.shape)])
    result = 0
    for layer in range(int(np.floor(place.min())), int(np.ceil(place.max())) + 1):
        share, so_far = (1 - abs(place - layer)).clip(0), (layer + 1 - place).clip(0, 1)
        blurred = blur(np.dstack([share * opaque, so_far]), RADIUS * abs(layer) / LAYERS)
        laid = blurred[..., :4] / (blurred[..., 4:] + 1e-4)
        result = laid + (1 - laid[..., 3:]) * result
    return result[..., :3] / result[..., 3:]


def matches_float64(backend, focus):
    probe = (
        f"gst-launch-1.0 videotestsrc num-buffers=1 ! cufftconvolve backend={backend} ! fakesink"
    )
    if backend == "cuda" and attempt(*probe.split()).returncode != 0:
        raise Skip("no CUDA device answers")
    picture, nearness = motorcycle()
    picture.tofile("in")
    np.save("depth.npy", nearness)
    line = (
        f"gst-launch-1.0 filesrc location=in blocksize={picture.size} ! video/x-raw,format=BGR,"
        f"width={picture.shape[1]},height={len(picture)},framerate=1/1 ! cufftdefocus "
        f"backend={backend} map-location=depth.npy focus={focus} ! filesink location=out"
    )
    run(*line.split())
    result = np.fromfile("out", np.uint8).reshape(picture.shape)

    error = abs(result - reference(picture, nearness, focus)).max()
    print(f"# at most {error:.2f} codes off")
    assert error <= 2
    assert abs(result - picture.astype(int)).mean() > 5


for backend in "cpu", "cuda":
    for focus in 1, 0.7, 0.1, 0:
        case(matches_float64, backend, focus)

main()
