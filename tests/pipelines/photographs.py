"""Makes and reads the still pictures of gst-cufft's tests."""

import cv2
import numpy as np
from media import described, ffmpeg, ffmpeg_version, make
from PIL import Image, ImageCms

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ORIENTATION, DATE = 0x0112, 0x0132


def read(path):
    return cv2.imread(path, cv2.IMREAD_UNCHANGED).astype(float)


def scene(height=120, width=160):
    """Grey blocks with sharp edges."""
    blocks = np.random.default_rng(2).uniform(40, 215, (height // 10, width // 10))
    return np.kron(blocks, np.ones((10, 10))).round()


def photograph(path, way=1, **options):
    exif = Image.Exif()
    exif.update({ORIENTATION: way, DATE: "2020:01:02 03:04:05"})
    picture = Image.fromarray(np.dstack([scene()] * 3).astype(np.uint8))
    picture.save(path, exif=exif, icc_profile=PROFILE, dpi=(300, 300), quality=95, **options)


def write_exr(path, planes, kind="float"):
    """The planes are grey, or green, blue, red and perhaps alpha."""
    layout = {1: "grayf32le", 3: "gbrpf32le", 4: "gbrapf32le"}[len(planes)]
    line = f"-f rawvideo -pix_fmt {layout} -s 32x32 -i - -format {kind}"
    line += " -vf setparams=alpha_mode=premultiplied" * (ffmpeg_version() >= (8, 1))
    make(path, line, data=np.asarray(planes, "<f4").tobytes())


def read_exr(path):
    (layout,) = described(path, "pix_fmt")
    data = ffmpeg("-i", path, "-f", "rawvideo", "-")
    return np.frombuffer(data, "<f2" if "f16" in layout else "<f4").reshape(-1, 32, 32)
