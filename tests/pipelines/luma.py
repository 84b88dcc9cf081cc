"""Real footage, and the luma of a video as FFmpeg decodes it."""

import os
from pathlib import Path

import numpy as np
from harness import Skip
from media import ffmpeg, shape_of


def footage(name):
    if "GST_CUFFT_FOOTAGE" not in os.environ:
        raise Skip("GST_CUFFT_FOOTAGE does not name imageio's videos")
    return Path(os.environ["GST_CUFFT_FOOTAGE"], name)


def read_luma(path):
    data = ffmpeg("-i", path, *"-vf extractplanes=y -fps_mode passthrough -f rawvideo -".split())
    return np.frombuffer(data, np.uint8).reshape(shape_of(path)).astype(float)
