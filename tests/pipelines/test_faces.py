"""cufftregion behind a real detector, on NASA's portrait of an astronaut from scikit-image."""

import importlib.util
import sys
from pathlib import Path

import cv2
import numpy as np
from harness import ROOT, Skip, attempt, case, main, run
from media import command, make, pixels

CASCADE = Path("/usr/share/opencv4/haarcascades/haarcascade_frontalface_default.xml")


def portrait():
    skimage = importlib.util.find_spec("skimage")
    probe = "gst-launch-1.0 videotestsrc num-buffers=1 ! facedetect ! fakesink"
    if not skimage or not CASCADE.exists() or attempt(*probe.split()).returncode != 0:
        raise Skip("it needs scikit-image, facedetect and OpenCV's cascades")
    return cv2.imread(str(Path(skimage.origin).parent / "data/astronaut.png"))


@case
def hides_the_face_that_facedetect_finds():
    before = portrait()
    cv2.imwrite("in.png", before)
    line = """gst-launch-1.0 filesrc location=in.png ! pngdec ! videoconvert
        ! facedetect display=false ! cufftregion roi-types=face feather=10
        ! pngenc ! filesink location=out.png"""
    run(*line.split())
    after = cv2.imread("out.png")

    cascade = cv2.CascadeClassifier(str(CASCADE))
    [(x, y, width, height)] = cascade.detectMultiScale(before, 1.25)
    assert len(cascade.detectMultiScale(after, 1.25)) == 0
    assert after[y : y + height, x : x + width].std(axis=(0, 1)).max() < 1

    rows, columns = np.nonzero((after != before).any(axis=2))
    assert x - width // 2 < columns.min() and columns.max() < x + width * 3 // 2
    assert y - height // 2 < rows.min() and rows.max() < y + height * 3 // 2


@case
def hides_a_moving_face_through_misses():
    """She drifts 5 pixels a frame. For half a second a shadow hides her eyes from the detector."""
    whole = portrait()
    [(x, y, width, height)] = cv2.CascadeClassifier(str(CASCADE)).detectMultiScale(whole, 1.25)
    lefts, missed = range(160, 10, -5), range(8, 23)
    frames = np.array([whole[:240, left : left + 320] for left in lefts])
    frames[missed, y + height // 4 : y + height // 2] = 0
    frames.tofile("in")
    line = """gst-launch-1.0 filesrc location=in
        ! rawvideoparse format=rgb width=320 height=240 framerate=30/1 ! facedetect display=false
        ! cufftregion {} ! filesink location=out"""

    def find_bare(settings):
        run(*line.format(settings).split())
        faces = [
            frame[y : y + height, x - left : x - left + width].astype(int)
            for frame, left in zip(
                np.fromfile("out", "u1").reshape(frames.shape), lefts, strict=True
            )
        ]
        return [n for n, face in enumerate(faces) if abs(np.diff(face, axis=1)).max() > 8]

    assert set(missed) <= set(find_bare("hold-frames=0"))
    assert find_bare("") == []


@case
def hides_the_faces_that_find_faces_finds():
    """She walks across the picture, and the cascade referees."""
    if not importlib.util.find_spec("deface"):
        raise Skip("it needs deface, from PyPI")
    frames = np.array([portrait()[:240, left : left + 320] for left in range(160, 10, -30)])
    make("in.mp4", "-f rawvideo -pix_fmt bgr24 -s 320x240 -i -", frames.tobytes())
    run(sys.executable, ROOT / "pipelines/find-faces.py", "in.mp4", "faces.csv")
    command("redact", "in.mp4", "out.mp4", "faces.csv")

    cascade = cv2.CascadeClassifier(str(CASCADE))
    before, after = (pixels(name, "gray").reshape(5, 240, 320) for name in ("in.mp4", "out.mp4"))
    for shown, hidden in zip(before.astype("u1"), after, strict=True):
        [(x, y, width, height)] = cascade.detectMultiScale(shown, 1.25, minSize=(60, 60))
        assert hidden[y : y + height, x : x + width].std() < 3 < hidden[200:].std()


main()
