"""cufftregion behind a real detector, on NASA's portrait of an astronaut from scikit-image."""

import importlib.util
from pathlib import Path

import cv2
import numpy as np
from harness import Skip, attempt, case, main, run

CASCADE = Path("/usr/share/opencv4/haarcascades/haarcascade_frontalface_default.xml")


@case
def hides_the_face_that_facedetect_finds():
    skimage = importlib.util.find_spec("skimage")
    probe = "gst-launch-1.0 videotestsrc num-buffers=1 ! facedetect ! fakesink"
    if not skimage or not CASCADE.exists() or attempt(*probe.split()).returncode != 0:
        raise Skip("it needs scikit-image, facedetect and OpenCV's cascades")

    before = cv2.imread(str(Path(skimage.origin).parent / "data/astronaut.png"))
    cv2.imwrite("in.png", before)
    line = """gst-launch-1.0 filesrc location=in.png ! pngdec ! videoconvert
        ! facedetect display=false ! cufftregion roi-types=face conceal=1 margin=0.25 feather=10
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


main()
