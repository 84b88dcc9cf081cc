"""Kernels, maps and templates, as cameras, editors and scripts save them."""

import re
from pathlib import Path

import numpy as np
from harness import attempt, case, main, sections
from PIL import Image, ImageOps
from scipy import ndimage

SHOWN = np.array([[0, 50, 110, 7], [20, 255, 0, 9], [0, 0, 80, 200]], np.uint8)
SUBJECT = np.add.outer(np.arange(36), 2 * np.arange(60)) < 70
NOISE = np.random.default_rng(1).random((36, 60))


def launch(frame, element):
    np.float32(frame).tofile("in")
    caps = f"video/x-cufft-float,channels=1,width={frame.shape[1]},height={len(frame)}"
    line = f"filesrc location=in blocksize={4 * frame.size} ! {caps},framerate=1/1 ! {element}"
    return attempt("gst-launch-1.0", "-m", *f"{line} ! filesink location=out".split())


def through(frame, element):
    result = launch(frame, element)
    assert result.returncode == 0 and "WARNING" not in result.stdout + result.stderr, result
    return np.fromfile("out", np.float32).reshape(frame.shape)


def save(name, values, **options):
    Image.fromarray(np.uint8(values)).save(name, **options)
    return name


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def taps_of(name, shape):
    dot = np.pad([[1.0]], 8)
    settings = f"kernel-location={name} normalize=none anchor-x=0 anchor-y=0"
    return through(dot, f"cufftconvolve {settings}")[8:, 8:][: shape[0], : shape[1]]


def obeys_orientation(name):
    for orientation in range(1, 9):
        save("stored.png", SHOWN, exif=turned(orientation))
        wanted = np.array(ImageOps.exif_transpose(Image.open("stored.png")))
        save(name, SHOWN, exif=turned(orientation), quality=100)
        assert abs(taps_of(name, wanted.shape) - wanted).max() < 2.1, orientation


for file_name in "kernel.png", "kernel.jpg", "kernel.tif":
    case(obeys_orientation, file_name)


@case
def obeys_white_is_zero():
    save("kernel.tif", SHOWN, tiffinfo={262: 0})
    assert Image.open("kernel.tif").tag_v2[262] == 0
    assert abs(taps_of("kernel.tif", SHOWN.shape) - SHOWN).max() < 0.01


@case
def weighs_colour_by_alpha():
    save("kernel.png", np.dstack([np.where(SHOWN, SHOWN, 255)] * 3 + [255 * (SHOWN > 0)]))
    assert abs(taps_of("kernel.png", SHOWN.shape) - SHOWN).max() < 0.01


@case
def refuses_a_jpeg_that_is_cut_short():
    whole = Path(save("kernel.jpg", 255 * NOISE)).read_bytes()
    Path("kernel.jpg").write_bytes(whole[: len(whole) // 2])
    assert (
        "cannot be read as JPEG" in launch(NOISE, "cufftconvolve kernel-location=kernel.jpg").stderr
    )


def finds(name):
    result = launch(NOISE, f"cufftmatch template-location={name} threshold=0.95")
    assert "WARNING" not in result.stdout + result.stderr
    places = re.findall(r"x=\(double\)([\d.]+), y=\(double\)([\d.]+)", result.stdout)
    return np.array(places, float).round().tolist() == [[20, 10]]


@case
def finds_templates():
    patch = 255 * NOISE[10:26, 20:40]
    assert finds(save("template.jpg", np.dstack([patch] * 3), quality=95))
    inside = np.pad(np.ones((8, 12)), 4)
    assert finds(save("sprite.png", np.dstack([patch * inside, 255 * inside])))


@case
def finds_a_silhouette_by_its_surround():
    save("logo.png", np.dstack([255 * SUBJECT[20:, 10:30]] * 2))
    result = launch(SUBJECT, "cufftmatch template-location=logo.png threshold=0.99")
    assert result.returncode == 0 and "score=" in result.stdout, result


def save_array(values):
    np.save("map.npy", values)
    return "map.npy"


def save_palette():
    picture = Image.fromarray(np.uint8(SUBJECT), "P")
    picture.putpalette([0, 0, 0, 0, 128, 0])
    picture.save("map.png")
    return "map.png"


MASKS = {
    "of 0 and 1": lambda: save("map.png", SUBJECT),
    "in blue": lambda: save("map.png", np.dstack([0 * SUBJECT, 0 * SUBJECT, 255 * SUBJECT])),
    "cut out": lambda: save("map.png", np.dstack([255 * NOISE] * 3 + [255 * SUBJECT])),
    "with a palette": save_palette,
    "turned": lambda: save("map.png", 255 * np.rot90(SUBJECT, -1), exif=turned(8)),
    "as JPEG": lambda: save("map.jpg", 255 * SUBJECT, quality=100),
    "of 64 bits": lambda: save_array(255 * SUBJECT),
    "with NaN": lambda: save_array(np.where(SUBJECT, 1, np.nan)),
}


def defocus(name, settings=""):
    return through(NOISE, f"cufftdefocus radius=4 map-location={name} {settings}")


def takes_a_mask(kind):
    wanted = defocus(save("plain.png", 255 * SUBJECT))
    assert abs(wanted - NOISE)[~SUBJECT].mean() > 0.2
    assert abs(defocus(MASKS[kind]()) - wanted).max() < 0.02


for mask_kind in MASKS:
    case(takes_a_mask, mask_kind)


def asks_which_end_is_near(kind, far, near):
    slope = np.linspace(0, 1, 36)[:, None]
    wanted = defocus(save_array(slope))
    name = save_array((far + slope * (near - far)).astype(kind))
    message = launch(NOISE, f"cufftdefocus map-location={name}").stderr
    assert f"from {min(far, near)} to {max(far, near)}" in message and "map-far" in message, message
    assert abs(defocus(name, f"map-far={far} map-near={near}") - wanted).max() < 0.001


case(asks_which_end_is_near, "float32", 5, 75)
case(asks_which_end_is_near, "uint16", 7500, 500)


def bead(noise=0.0):
    spot = np.exp(-np.sum(np.mgrid[-12:13, -12:13] ** 2, 0) / 6)
    return spot + np.random.default_rng(2).normal(0, noise, spot.shape)


BEADS = {
    "on a dark level": lambda: 200 + 4000 * bead(0.001),
    "off centre": lambda: np.roll(bead(), (-2, 3), (0, 1)),
    "faint": lambda: bead(0.001) / 500,
}


def restoring(element, taps):
    """Decibels for a scene that the clean bead has blurred."""
    scene = np.kron(np.random.default_rng(3).random((12, 12)), np.ones((9, 9)))
    np.save("bead.npy", taps)
    blurred = ndimage.convolve(scene, bead() / bead().sum(), mode="nearest")
    restored = through(blurred, f"{element} kernel-location=bead.npy")
    return -10 * np.log10(np.mean((restored - scene) ** 2))


def undoes_a_measured_blur(element, kind):
    assert restoring(element, BEADS[kind]()) > restoring(element, bead()) - 1


for undoer in (
    "cufftdeconvolve",
    "cufftdeconvolve method=richardson-lucy",
    "cufftconvolve mode=deconvolve",
):
    for bead_kind in BEADS:
        case(undoes_a_measured_blur, undoer, bead_kind)


@case
def settings_win_over_what_is_detected():
    clean = restoring("cufftdeconvolve", bead())
    assert restoring("cufftdeconvolve kernel-background=0", BEADS["on a dark level"]()) < clean - 3
    assert restoring("cufftdeconvolve anchor-mode=middle", BEADS["off centre"]()) < clean - 3


@case
def a_faint_blur_keeps_the_brightness():
    np.save("bead.npy", BEADS["faint"]())
    assert (
        abs(through(0 * NOISE + 0.5, "cufftconvolve kernel-location=bead.npy") - 0.5).max() < 1e-4
    )


def the_manuals_background_blur_leaves_no_halo(kind):
    line = sections("defocus.md")["Background blur"]
    settings = re.search(r"cufftdefocus map-location=mask.png (.*) \\", line)[1]
    distance = np.hypot(*np.mgrid[-64:64, -64:64]) - 24
    hard = np.float64(distance < 0)
    soft = {
        "hard": hard,
        "stretched": hard.reshape(32, 4, 32, 4).mean((1, 3)),
        "feathered": ndimage.gaussian_filter(hard, 2),
    }
    name = save("mask.png", np.rint(255 * soft[kind]))
    result = through(0.1 + 0.9 * hard, f"cufftdefocus map-location={name} {settings}")
    assert abs(result - 0.1)[distance > 9].max() < 3 / 255


for mask_kind in "hard", "stretched", "feathered":
    case(the_manuals_background_blur_leaves_no_halo, mask_kind)


@case
def a_lone_near_pixel_is_within_the_manuals_bound():
    """Its neighbour's layer reaches it only by a tap of a millionth."""
    assert "10⁻⁶ / (v · alpha)" in sections("defocus.md")["What is computed"]
    frame, nearness = np.zeros((21, 21)), np.zeros((21, 21))
    frame[10, 11], nearness[10, 10:12] = 1, (1, 0.91)
    place = 20 * np.maximum(nearness - 0.9, 0) / 0.1
    colour = alpha = allowance = 0
    for layer in range(21):
        share, so_far = (1 - abs(place - layer)).clip(0), (layer + 1 - place).clip(0, 1)
        own, lit, visible = (
            ndimage.gaussian_filter(plane, 1.89 * layer / 20, mode="nearest")
            for plane in (share, share * frame, so_far + 1e-4)
        )
        colour = lit / visible + (1 - own / visible) * colour
        alpha = own / visible + (1 - own / visible) * alpha
        allowance += ((own > 0) & (own < 1e-6)) * 1e-6 / visible
    settings = f"map-location={save_array(nearness)} sigma=1.89 layers=20 focus=0 focus-range=0.9"
    error = abs(through(frame, f"cufftdefocus {settings}") - colour / alpha)
    assert (error <= 2 / 255 + allowance / alpha).all()
    assert (allowance / alpha > 1 / 255).sum() == 1


main()
