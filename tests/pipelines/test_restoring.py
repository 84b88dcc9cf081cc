"""cufftdeconvolve against float64, and the quality of what it makes of real pictures."""

import importlib.util
import os
import re
from pathlib import Path

import cv2
import numpy as np
from harness import Skip, case, has_cuda, main, run, sections
from restoring import Restorer, disc
from scipy.signal import fftconvolve

METHODS = "total-variation", "richardson-lucy"


def restore(backend, frame, blur, settings=""):
    """The result for a grey frame of levels, and the grid's shape."""
    if backend == "cuda" and not has_cuda():
        raise Skip("no CUDA device answers")
    frame.astype(np.float32).tofile("in")
    np.save("blur.npy", blur)
    height, width = frame.shape
    line = (
        f"gst-launch-1.0 -v filesrc location=in blocksize={4 * frame.size} ! video/x-cufft-float,"
        f"channels=1,width={width},height={height},framerate=1/1 ! cufftdeconvolve "
        f"backend={backend} kernel-location=blur.npy anchor-mode=middle {settings} "
        "! filesink location=out"
    )
    grid = re.search(r"padded-width\D+(\d+).*padded-height\D+(\d+)", run(*line.split()))
    return np.fromfile("out", np.float32).reshape(frame.shape), (int(grid[2]), int(grid[1]))


def reference(method, frame, blur, grid=None, **settings):
    return getattr(Restorer(frame.shape, blur, grid), method.replace("-", "_"))(frame, **settings)


def decibels(result, truth):
    return -10 * np.log10(np.mean((result - truth) ** 2))


def picture(name):
    package = importlib.util.find_spec("skimage")
    if not package:
        raise Skip("scikit-image is not installed")
    return cv2.imread(str(Path(package.origin).parent / "data" / name), cv2.IMREAD_GRAYSCALE) / 255


def through_lens(scene, blur):
    """Only what the whole blur saw, as a camera's frame is, and the part of the scene it shows."""
    blurred = fftconvolve(scene, blur, "valid")
    top, left = ((side - 1) // 2 for side in blur.shape)
    return blurred, scene[top : top + len(blurred), left : left + blurred.shape[1]]


def photograph(name, blur):
    blurred, truth = through_lens(picture(name), blur)
    return np.random.default_rng(1).normal(255 * blurred).round() / 255, truth


def shake(height=14, width=19):
    """A hand's unsteady path."""
    along, blur = np.linspace(0, 1, 200), np.zeros((height, width))
    rows = (height - 1) * np.sin(4 * along) ** 2
    np.add.at(blur, (rows.round().astype(int), ((width - 1) * along**2).round().astype(int)), 1)
    return blur / blur.sum()


def blocks(height, width):
    return np.random.default_rng(2).uniform(0.1, 0.9, (height, width)).repeat(8, 0).repeat(8, 1)


def total_variation_is_exact(backend):
    """Also with a blur that is as large as the frame."""
    for blur, weight, iterations in (
        (shake(), 0.001, 5),
        (shake(), 0.01, 1),
        (shake(121, 96), 1e-4, 12),
    ):
        frame = through_lens(blocks(30, 24), blur)[0]
        settings = f"regularization={weight} iterations={iterations}"
        result, grid = restore(backend, frame, blur, settings)
        wanted = reference(METHODS[0], frame, blur, grid, weight=weight, iterations=iterations)
        assert np.abs(result - wanted).max() < 1e-4, settings


def richardson_lucy_is_exact(backend):
    for blur, iterations in (shake(), 1), (shake(), 20), (shake(121, 96), 6):
        frame = through_lens(blocks(30, 24), blur)[0]
        result = restore(backend, frame, blur, f"method={METHODS[1]} iterations={iterations}")[0]
        grid = tuple(np.add(frame.shape, 2 * np.array(blur.shape)))
        wanted = reference(METHODS[1], frame, blur, grid, iterations=iterations)
        assert np.abs(result - wanted).max() < 1e-3, iterations


def restores_photographs(backend, name, blur_name):
    """Scored up to the edges."""
    blur = {"disc": disc(6), "shake": shake()}[blur_name]
    frame, truth = photograph(name, blur)
    scores = {
        method: decibels(restore(backend, frame, blur, f"method={method}")[0], truth)
        for method in (*METHODS, "wiener")
    }
    print(f"# blurred {decibels(frame, truth):.2f}", *(f"{k} {v:.2f}" for k, v in scores.items()))
    for method in METHODS:
        assert scores[method] > decibels(reference(method, frame, blur), truth) - 0.1
    assert scores[METHODS[0]] > scores["wiener"] + 0.5
    assert scores[METHODS[1]] > decibels(frame, truth) + 2


def star_field(blur, photons=20000):
    """White is that many photons."""
    rng, sky = np.random.default_rng(3), np.full((300, 300), 0.001)
    sky[tuple(rng.integers(0, 300, (2, 150)))] += rng.uniform(0.3, 1, 150) ** 3
    blurred, truth = through_lens(sky, blur)
    return rng.poisson(photons * blurred) / photons, truth


def beats_scikit_image_on_stars(backend):
    picture("camera.png")
    from skimage.restoration import richardson_lucy

    line = cv2.getGaussianKernel(17, 2)
    frame, truth = star_field(line @ line.T)
    for iterations in 10, 20, 50:
        settings = f"method={METHODS[1]} iterations={iterations}"
        result = restore(backend, frame, line @ line.T, settings)[0]
        theirs = richardson_lucy(frame, line @ line.T, iterations, clip=False)
        scores, flux = (
            (decibels(result, truth), decibels(theirs, truth)),
            result.sum() / truth.sum(),
        )
        print(f"# {iterations}: {scores[0]:.2f} dB against {scores[1]:.2f}, flux {flux:.4f}")
        assert scores[0] > scores[1] + 0.3
        assert abs(flux - 1) < 0.01
        assert result.min() >= 0


def sharpens_the_clock(backend):
    """Its left and right rims, which the motion smeared, get steep, and the wall stays calm."""
    frame = picture("clock_motion.png")
    result = restore(backend, frame, np.ones((1, 36)))[0]
    for rim in slice(130, 185), slice(235, 290):
        before, after = (np.diff(image[145:160, rim].mean(0)) for image in (frame, result))
        assert np.abs(after).max() > 4 * np.abs(before).max()
    assert np.abs(result - frame)[:80].mean() < 0.01


@case
def the_lensless_line_shows_a_hand():
    """Across the place of the three middle fingers there are three ridges, in the dark."""
    folder = os.environ.get("GST_CUFFT_DIFFUSERCAM")
    if not folder:
        raise Skip("GST_CUFFT_DIFFUSERCAM is not set")
    os.symlink(Path(folder, "rawdata_hand_sample.tif"), "in.tif")
    os.symlink(Path(folder, "psf_sample.tif"), "psf.tif")
    line = re.search(r"```sh\n(.*?)```", sections("restoring.md")["A camera with no lens"], re.S)[1]
    assert "WARNING" not in run("bash", "-c", line)

    hand = cv2.resize(cv2.imread("out.png", cv2.IMREAD_GRAYSCALE), (200, 150)).astype(float)
    fingers = hand[45:90, 148:154].mean(1)
    lit = fingers > 0.4 * fingers.max()
    assert np.count_nonzero(np.diff(lit)) == 6, fingers
    assert hand[:, :60].mean() < hand[60:85, 90:120].mean() / 10


for backend in "cpu", "cuda":
    case(total_variation_is_exact, backend)
    case(richardson_lucy_is_exact, backend)
    case(restores_photographs, backend, "camera.png", "disc")
    case(restores_photographs, backend, "astronaut.png", "shake")
    case(beats_scikit_image_on_stars, backend)
    case(sharpens_the_clock, backend)
main()
