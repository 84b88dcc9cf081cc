#!/usr/bin/python3
"""Scores and times cufftstabilize beside vid.stab, for docs/stabilizing.md.

It needs ffmpeg with vid.stab, and gst-launch-1.0, which must find the plugin.
"""

import argparse
import os
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

SCORED_FRAMES, TIMED_FRAMES, TIMED_ROUNDS = 150, 60, 3
ONE_THREAD = "cufftstabilize backend=cpu n-threads=1"
VID_STAB = "vidstabdetect", "vidstabtransform=smoothing=15:optzoom=0:zoom=13.04"  # 1.15 times


@dataclass
class Clip:
    """The file "in", of I420 frames."""

    width: int
    height: int
    rate: int


def run(line: str, *more: str) -> float:
    """Gives the processor time."""
    start = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*line.split(), *more], check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    end = resource.getrusage(resource.RUSAGE_CHILDREN)
    return end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime


def decode(path: Path, n_frames: int, width: int, height: int) -> Clip:
    raw = f"-frames:v {n_frames} -s {width}x{height} -pix_fmt yuv420p -f rawvideo in"
    run(
        "ffmpeg -v error -y -i",
        str(path),
        "-vf",
        "setpts=N/TB",
        "-fps_mode",
        "passthrough",
        *raw.split(),
    )
    return Clip(width, height, round(cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FPS)))


def launch(clip: Clip, element: str, sink: str = "filesink location=out") -> float:
    caps = f"video/x-raw,format=I420,width={clip.width},height={clip.height}"
    source = f"filesrc location=in blocksize={clip.width * clip.height * 3 // 2}"
    return run(f"gst-launch-1.0 -q {source} ! {caps},framerate={clip.rate}/1 ! {element} ! {sink}")


def ffmpeg(clip: Clip, effect: str, sink: str = "-f rawvideo out") -> float:
    source = f"-f rawvideo -s {clip.width}x{clip.height} -r {clip.rate} -i in"
    return run(f"ffmpeg -v error -y -threads 1 -filter_threads 1 {source} -vf {effect} {sink}")


def shake(clip: Clip) -> float:
    """Of "out": the median acceleration of tracked corners, in thousandths of the height."""
    frames = np.fromfile("out", np.uint8).reshape(-1, clip.height * 3 // 2, clip.width)
    lumas, medians = frames[:, : clip.height], []
    for n in range(1, len(lumas) - 1):
        corners = cv2.goodFeaturesToTrack(lumas[n], 200, 0.01, 15)
        (back, seen_back, _), (ahead, seen_ahead, _) = (
            cv2.calcOpticalFlowPyrLK(lumas[n], lumas[other], corners, corners.copy(), maxLevel=4)
            for other in (n - 1, n + 1)
        )
        sizes = np.linalg.norm(back + ahead - 2 * corners, axis=-1)
        medians.append(np.median(sizes[seen_back * seen_ahead > 0]))
    return 1000 * float(np.mean(medians)) / clip.height


def print_scores(paths: list[Path]) -> None:
    print("| clip | zoomed only | vid.stab | cufftstabilize | look-ahead=0 |")
    for path in paths:
        clip = decode(path, SCORED_FRAMES, 640, 360)
        ffmpeg(clip, "crop=iw/1.15:ih/1.15,scale=640:360")
        scores = [shake(clip)]
        for effect in VID_STAB:
            ffmpeg(clip, effect)
        scores.append(shake(clip))
        for settings in "", "look-ahead=0":
            launch(clip, f"cufftstabilize {settings}")
            scores.append(shake(clip))
        print("|", path.stem, *(f"| {score:.2f}" for score in scores), "|", flush=True)


def print_times(path: Path) -> None:
    """They take turns, and each one's best counts, less its time to read the file."""
    clip = decode(path, TIMED_FRAMES, 1920, 1080)
    turns = [
        [launch(clip, element, "fakesink") for element in ("identity", ONE_THREAD)]
        + [ffmpeg(clip, effect, "-f null -") for effect in ("null", *VID_STAB)]
        for _ in range(TIMED_ROUNDS)
    ]
    idle, busy, peer_idle, detect, transform = 1000 * np.min(turns, 0) / TIMED_FRAMES
    own, peer = busy - idle, detect + transform - 2 * peer_idle
    print(f"1080p I420: {own:.0f} ms, vid.stab {peer:.0f}, speed-up {peer / own:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["scores", "times"])
    parser.add_argument("clips", type=lambda name: Path(name).resolve(), nargs="+")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if options.what == "scores":
            print_scores(options.clips)
        else:
            print_times(options.clips[0])


if __name__ == "__main__":
    main()
