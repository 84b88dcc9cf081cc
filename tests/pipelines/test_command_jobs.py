"""gst-cufft finishes whole jobs: chains, times, fill, batches, moving boxes and sheets."""

import os
import re
import struct
import sys
from pathlib import Path

import cv2
import numpy as np
from harness import ROOT, attempt, case, main, run
from luma import footage, read_luma
from media import (
    SOUND,
    VIDEO,
    command,
    ffmpeg,
    frame_times,
    make,
    packets,
    pixels,
    program,
    refusal,
    shape_of,
)
from photographs import ORIENTATION
from PIL import Image
from scipy import ndimage

NOISE = np.random.default_rng(1).integers(0, 256, (20, 48, 64), np.uint8)
TITLES = "time,x,y,width,height"


def make_noise(options=""):
    """Two seconds, at ten frames each."""
    line = f"-f rawvideo -pix_fmt gray -s 64x48 -r 10 -i - {options} -c:v ffv1"
    make("in.mkv", line, NOISE.tobytes())


def filtered(line, source="in.mkv", **options):
    effect, *rest = line.split()
    command(effect, source, "out.mkv", *rest, "--lossless", **options)
    return pixels("out.mkv", "gray").reshape(-1, 48, 64)


def mistake(line):
    result = attempt(program(), *line.split())
    assert result.returncode == 2, result
    return result.stderr


def chains_as_if_run_in_turn(*steps):
    make("0.mkv", f"{VIDEO} {SOUND} -t 0.4 -c:v ffv1 -c:a flac")
    make("map.mkv", "-f lavfi -i testsrc=size=16x16:duration=0.4 -pix_fmt gray -c:v ffv1")
    for n, (effect, *rest) in enumerate(map(str.split, steps)):
        command(effect, f"{n}.mkv", f"{n + 1}.mkv", *rest)
    effect, *rest = " + ".join(steps).split()
    command(effect, "0.mkv", "out.mkv", *rest)
    assert np.array_equal(pixels("out.mkv", "yuv420p"), pixels(f"{len(steps)}.mkv", "yuv420p"))
    assert packets("out.mkv", "a:0") == packets("0.mkv", "a:0")


case(chains_as_if_run_in_turn, "blur sigma=2", "redact 8,8,20,20", "trails", "sharpen amount=3")
case(chains_as_if_run_in_turn, "bloom", "defocus map.mkv radius=3", "defocus map.mkv focus=0")
case(chains_as_if_run_in_turn, "bokeh between=0.1-0.3 fade=0.1", "fill aspect=1:1", "spectrum")


@case
def cleans_up_a_night_clip():
    rng = np.random.default_rng(1)
    scene = read_luma(footage("realshort.mp4"))[0]
    views = np.array([scene[y : y + 224, x : x + 304] for x, y in rng.integers(0, 10, (12, 2))])
    night = (views / 3 + 20 + rng.normal(0, 5, views.shape)).round().astype(np.uint8)
    make("in.mkv", "-f rawvideo -pix_fmt gray -s 304x224 -i - -c:v ffv1", night.tobytes())
    command(*"stabilize in.mkv out.mkv + denoise + sharpen".split())
    result = pixels("out.mkv", "gray").reshape(night.shape).astype(float)
    assert np.diff(result, axis=0).std() < np.diff(night.astype(float), axis=0).std() / 4
    assert result[-1].std() > 0.8 * views[-1].std() / 3


@case
def acts_between_two_times_and_fades():
    make_noise()
    whole = filtered("blur sigma=2")
    result = filtered("blur sigma=2 between=0.4-1.6 fade=0.4")
    weights = np.interp(range(20), [4, 8, 12, 16], [0, 1, 1, 0])[:, None, None]
    assert abs(result - (whole * weights + NOISE * (1 - weights))).max() < 0.51
    assert np.allclose(frame_times("out.mkv"), frame_times("in.mkv"))
    assert np.array_equal(filtered("blur sigma=2 between=0.4-1.6 fade=0.4 --start=0.6"), result[6:])
    assert np.array_equal(filtered("blur between=5-", warnings=["does nothing"]), NOISE)


def redacts_every_frame_that_shows_between(times, expected):
    """As in a recording of a screen, each frame stays for a second."""
    make("in.mkv", "-f rawvideo -pix_fmt gray -s 64x48 -r 1 -i - -c:v ffv1", NOISE[:4].tobytes())
    command("redact", "in.mkv", "out.mkv", "0 0 64 48", f"between={times}")
    frames = pixels("out.mkv", "gray").reshape(4, -1)
    assert list(np.flatnonzero(frames.std(axis=1) < 2)) == expected


case(redacts_every_frame_that_shows_between, "1.5-3", [1, 2])
case(redacts_every_frame_that_shows_between, "1.2-1.4", [1])
case(redacts_every_frame_that_shows_between, "2-3", [2])


@case
def refuses_to_forget_a_time_to_redact():
    make_noise()
    assert "+ redact" in mistake("redact in.mkv out.mkv 0,0,9,9 between=0-0.2 between=1-1.1")
    result = filtered("redact 0,0,9,9 between=0-0.2 + redact 0,0,9,9 between=1-1.1")
    assert list(np.flatnonzero((result != NOISE).any(axis=(1, 2)))) == [0, 1, 10]


@case
def gives_up_held_frames_at_the_end_of_between():
    make_noise()
    result = filtered("trails kernel-taps=1|0|0 anchor-t=2 between=0.5-1")
    assert np.array_equal(result[:5], NOISE[:5]) and np.array_equal(result[10:], NOISE[10:])
    assert abs(result[5:8] - NOISE[7:10]).max() <= 1


@case
def fades_deep_frames_of_an_odd_size():
    pixel_format = "yuv420p10le"
    make("in.mkv", f"{VIDEO} -frames:v 3 -vf scale=95:63 -pix_fmt {pixel_format} -c:v ffv1")
    command("blur", "in.mkv", "whole.mkv", "sigma=3")
    command("blur", "in.mkv", "out.mkv", "sigma=3", "between=0-0.16", "fade=0.08")
    before, whole, result = (
        pixels(f"{name}.mkv", pixel_format).reshape(3, -1) for name in ("in", "whole", "out")
    )
    assert abs(result - [before[0], (before[1] + whole[1]) / 2, whole[2]]).max() <= 1


@case
def keeps_floats_above_white():
    """Through a fade, and on a backdrop."""
    planes = np.stack([NOISE[:3] / np.float32(32)] * 3, axis=1)
    line = "-f rawvideo -pix_fmt gbrpf32le -s 64x48 -i - -format half %d.exr"
    ffmpeg(*line.split(), data=planes.tobytes())
    command(*"convolve %d.exr out%d.tif gain=0 between=0-0.16 fade=0.08 + fill aspect=2".split())
    for n, weight in enumerate([1, 0.5, 0]):
        result = cv2.imread(f"out{n + 1}.tif", cv2.IMREAD_UNCHANGED)
        assert np.allclose(result[:, 16:80, 1], planes[n, 0] * weight, atol=0.01), n


@case
def takes_values_at_times():
    make_noise()
    result = filtered("convolve gain=1@0.5,0@1.5,0.5@0:01.9")
    gains = np.interp(range(20), [5, 15, 19], [1, 0, 0.5])[:, None, None]
    assert abs(result - NOISE * gains).max() < 0.51
    result = filtered("blur sigma=0@0,12.5%@1.2 --start=0.4")
    assert np.array_equal(result[0], filtered("blur sigma=2")[4])


@case
def pulls_the_focus_through_a_depth_map():
    make_noise()
    Path("depth.txt").write_text("0 0 1 1")
    errors = abs(filtered("defocus depth.txt radius=3 focus=1@0.5,0@1.5 --start=0.2") - NOISE[2:])
    far, near = errors[..., :16].mean(axis=(1, 2)), errors[..., 48:].mean(axis=(1, 2))
    assert near[:4].max() < 1 < 30 < far[:4].min() and far[13:].max() < 1 < 30 < near[13:].min()


@case
def fills_a_vertical_clip():
    line = "-an -frames:v 2 -vf crop=102:180 -c:v ffv1 in.mkv"
    ffmpeg("-i", footage("realshort.mp4"), *line.split())
    command("fill", "in.mkv", "out.mkv")
    before, after = read_luma("in.mkv"), read_luma("out.mkv")
    assert after.shape == (2, 180, 320) and np.array_equal(after[..., 108:210], before)
    backdrop = ndimage.gaussian_filter(cv2.resize(before[1, 60:120], (320, 180)), 5.1)
    assert abs(after[1] - backdrop)[:, np.r_[:108, 210:320]].mean() < 1


@case
def fills_to_the_shape_that_is_shown():
    make_noise("-vf setsar=2 -frames:v 1")
    command("fill", "in.mkv", "out.mkv", "aspect=1:1")
    assert np.array_equal(pixels("out.mkv", "gray").reshape(128, 64)[40:88], NOISE[0])
    cv2.imwrite("long.png", np.zeros((8, 8000), np.uint8))
    assert "past the limit" in refusal("fill", "long.png", "out.png", "aspect=1:10")


@case
def filters_fifty_photographs_and_reports_the_bad():
    names = [f"{n} %d.{['png', 'jpg', 'tif', 'webp'][n % 4]}" for n in range(50)]
    for n, name in enumerate(names):
        cv2.imwrite(name, np.dstack([NOISE[n % 20, :, : 10 + n]] * 3))
    Path(names[5]).write_bytes(Path(names[5]).read_bytes()[:700])
    Path(names[8]).write_text("Some words.")
    settings = "sigma=1", "+", "convolve", "gain=0.5"
    result = attempt(program(), "blur", "--into=new/out", *names, *settings)
    lines = result.stderr.splitlines()
    assert result.returncode == 1 and "2 of 50 files failed" in lines[-1], result
    assert [line.split(": ")[1] for line in lines[:-1]] == [names[5], names[8]], result
    assert set(os.listdir("new/out")) == set(names) - {names[5], names[8]}
    for name in names[-4:]:
        os.rename(name, single := name.replace("%", ""))
        command("blur", single, f"one{single}", *settings)
        assert Path("new/out", name).read_bytes() == Path(f"one{single}").read_bytes()


@case
def takes_a_batch_s_word_after_its_inputs():
    os.mkdir("other")
    for name in "a.png", "b=1.png", "other/A.png":
        cv2.imwrite(name, NOISE[0])
    for folder, word in ("one", "8,8,20,20"), ("two", "regions=8,8,20,20"):
        command("redact", f"--into={folder}", "a.png", "b=1.png", word, "feather=1")
        for name in "a.png", "b=1.png":
            assert cv2.imread(f"{folder}/{name}")[14:22, 14:22].std() < 1
    assert "one name" in refusal("blur", "--into=new", "a.png", "b=1.png", "other/A.png")
    assert "is the input" in refusal("blur", "--into=.", "a.png", "--overwrite")


@case
def gives_a_batch_s_other_kinds_the_nearest_that_it_writes():
    for name in "a.gif", "a.avi":
        make(name, f"{VIDEO} -frames:v 3")
    for name in "a.jpg", "a.bmp":
        make(name, f"{VIDEO} -frames:v 1")
    run("vips", "copy", "a.jpg", "a.HEIC")
    command("blur", "--into=out", *os.listdir())
    names = "a.gif.webp", "a.jpg", "a.bmp.png", "a.HEIC.jpg"
    assert set(os.listdir("out")) == {"a.avi.mkv", *names}
    assert [Image.open(f"out/{name}").format for name in names] == ["WEBP", "JPEG", "PNG", "JPEG"]
    assert Image.open("out/a.gif.webp").n_frames == shape_of("out/a.avi.mkv")[0] == 3
    command("blur", "--into=exact", "a.HEIC", "--lossless")
    assert os.listdir("exact") == ["a.HEIC.png"]
    assert "one name" in refusal("blur", "--into=new", "a.bmp", "out/a.bmp.png")


@case
def takes_a_batch_s_jpegs_by_their_other_names():
    for name in "a.jpe", "b.MPO":
        Image.new("RGB", (16, 16)).save(name, "JPEG")
    command("blur", "--into=out", "a.jpe", "b.MPO")
    assert sorted(os.listdir("out")) == ["a.jpe.jpg", "b.MPO.jpg"]


def hidden(text, settings="", warning=None, first=0):
    """The left, top, right and bottom of what has changed in each frame; or None."""
    Path("boxes.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = attempt(program(), "redact", "in.mkv", "out.mkv", "boxes.csv", *settings.split())
    assert result.returncode == 0 and result.stderr.split()[11:] == (warning or []), result
    changes = pixels("out.mkv", "gray").reshape(-1, 48, 64) != NOISE[first:]
    places = map(np.nonzero, changes)
    return [(x.min(), y.min(), x.max() + 1, y.max() + 1) if len(x) else None for y, x in places]


@case
def moves_boxes_that_have_an_id():
    make_noise()
    rows = f"{TITLES},id\n1.2,40,18,20,20,a\n0.2,0,8,10,10,a\n1.5,-30,0,10,9,b\n1.9,10,0,10,9,b"
    expected = [None] * 2 + [(4 * n, 8 + n, 10 + 5 * n, 18 + 2 * n) for n in range(11)]
    expected += [None] * 5 + [(0, 0, 10, 9), (10, 0, 20, 9)]
    assert hidden(rows, warning=["0.00-0.20", "1.30-1.80"]) == expected
    assert hidden(rows, "--start=0.5", ["1.30-1.80"], first=5) == expected[5:]
    assert hidden(rows, "between=0-1", ["0.00-0.20", "1.00-2.00"]) == expected[:10] + [None] * 10


@case
def widens_and_holds_detections():
    make_noise()
    box, wide = (20, 16, 36, 24), (16, 14, 40, 26)
    rows = "frame,x,y,width,height\n7,20,16,16,8"
    assert hidden(rows, warning=["0.00-0.70", "1.30-2.00"]) == [None] * 7 + [wide] * 6 + [None] * 7
    assert hidden(rows, "--start=0.9", ["1.30-2.00"], first=9)[0] == wide
    for text in rows, f"{TITLES}\n0.69,20,16,16,8", f"{TITLES}\n0.77,20,16,16,8":
        result = hidden(text, "margin=0 hold-frames=0", ["0.00-0.70", "0.80-2.00"])
        assert result == [None] * 7 + [box] + [None] * 12


def hides_as_much_in_a_part_as_in_the_whole(title, unit, line):
    """A box moves, and is missed from frame 8 on. Another is there all the time."""
    make_noise()
    rows = [f"{n * unit:g},{3 * n},20,8,8," for n in range(8)] + ["0,0,0,2,2,a", "19,0,0,2,2,a"]
    Path("boxes.csv").write_text("\n".join([f"{title},x,y,width,height,id", *rows]))
    whole = filtered(line)
    for first in 2, 9, 14:
        assert np.array_equal(filtered(f"{line} --start={first / 10}"), whole[first:])


case(hides_as_much_in_a_part_as_in_the_whole, "frame", 1, "redact boxes.csv")
case(hides_as_much_in_a_part_as_in_the_whole, "time", 0.1, "redact boxes.csv")
case(hides_as_much_in_a_part_as_in_the_whole, "frame", 1, "redact boxes.csv hold-frames=12")
case(
    hides_as_much_in_a_part_as_in_the_whole, "frame", 1, "sharpen + redact boxes.csv hold-frames=0"
)


@case
def counts_frames_at_a_varying_rate_and_places_boxes_as_shown():
    """Frame 4 shows from 1.6 s to 2.5 s."""
    make_noise("-vf setpts=N*N/10/TB,setsar=2 -fps_mode passthrough")
    for title, at in ("frame", 4), ("time", 1.6):
        rows = f"{title},x,y,width,height\n{at},40,16,32,8"
        result = hidden(rows, "margin=0 hold-frames=0 --start=2.3", ["2.50-36.20"], first=4)
        assert result == [(20, 16, 36, 24)] + [None] * 15


@case
def reads_boxes_however_they_were_saved():
    make_noise()
    plain = f"{TITLES},id\n0,4.5,8,10,10,a\n1.9,42.5,8,10,10,a\n"
    expected = [(4 + 2 * n, 8, 15 + 2 * n, 18) for n in range(20)]
    for text in (
        "\ufeff" + plain.replace("\n", "\r\n") + ",,,,,\r\n",
        "\n" + plain.replace(",", " ; ").replace(".", ",").replace("\n", "\r"),
        plain.replace(",", "\t").encode("utf-16"),
        "# " + plain.replace(",", "  ").replace("1.9", "1.9e+00"),
        b',"ID",Height,Width,Y,X,note,Time\n0,"\xe9, a",10,10,8,"4,5","""x"",\ny",0:00\n'
        b'1,"\xe9, a",10,10,8,42.5,,0:01.9',
    ):
        assert hidden(text) == expected, text


@case
def refuses_a_bad_row_by_its_line():
    make_noise()
    good = f"{TITLES},id\n0,1,1,9,9\n\n"
    for text, expected in {
        good + "1,one,1,9,9": "Line 4 has 'one' in column 2",
        good + "1,1,1,9": "Line 4 has '' in column 5",
        good + "1,1,1,nan,9": "Line 4 has 'nan'",
        good + '1,"1,024",1,9,9': "Line 4 has '1,024'",
        good + "1,5,1,5,1,9,9": "Line 4 has more cells",
        good + "1,0.5,0.5,0.1,0.1": "Line 4 has a box smaller than a pixel",
        good + "1,640,1,9,9": "Line 4 is outside the 64x48 picture",
        good + "1,1,1,9,9,-1\n1,20,1,9,9,-1": "Lines 4 and 5",
        good + "\0": "not text",
        "0,1,1,9,9": "no title 'time'",
        "": "no title 'time'",
        f"{TITLES},X": "Two columns",
        f"{TITLES}\n500,1,1,9,9": "nothing is hidden",
        TITLES: "nothing is hidden",
    }.items():
        Path("boxes.csv").write_text(text)
        assert expected in refusal("redact", "in.mkv", "out.mkv", "boxes.csv"), text
    assert "No such file" in refusal("redact", "in.mkv", "out.mkv", "missing.csv")
    os.truncate("boxes.csv", 201 << 20)
    assert "200 MB" in attempt(program(), "redact", "in.mkv", "out.mkv", "boxes.csv").stderr


STAND_IN = """
import numpy as np
class CenterFace:
    def __call__(self, frame, threshold):
        y, x = np.nonzero(frame[..., 0] > 200)
        return [(x.min(), y.min(), x.max() + 1, y.max() + 1, 1)], None
"""


def find_faces(source):
    os.makedirs("deface", exist_ok=True)
    Path("deface/centerface.py").write_text(STAND_IN)
    Path("deface/__init__.py").touch()
    places = {"PYTHONPATH": ".", "PATH": f"{program().parent}:{os.environ['PATH']}"}
    script = ROOT / "pipelines/find-faces.py"
    return attempt(sys.executable, script, source, "faces.csv", env=os.environ | places)


@case
def finds_faces_where_redact_looks_for_them():
    """With a detector of bright squares, in a turned video of wide pixels and a varying rate."""
    frames = NOISE[:6] // 4
    for n, frame in enumerate(frames):
        frame[8:16, 8 * n : 8 * n + 8] = 255
    line = "-f rawvideo -pix_fmt gray -s 64x48 -i - -vf setpts=N*N/TB,setsar=2 -fps_mode vfr"
    make("in.mp4", f"{line} -pix_fmt yuv420p -qp 0", frames.tobytes())
    data = bytearray(Path("in.mp4").read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    Path("in.mp4").write_bytes(data)

    assert find_faces("in.mp4").returncode == 0
    command("redact", "in.mp4", "out.mkv", "faces.csv", "margin=1", "hold-frames=0", "--lossless")
    assert shape_of("out.mkv") == (6, 64, 48)
    assert pixels("out.mkv", "gray").max() < 128 < pixels("in.mp4", "gray").max()
    assert "exists" in find_faces("in.mp4").stderr


def finds_a_face_in_a_turned_photograph(source):
    picture, exif = NOISE[0] // 4, Image.Exif()
    picture[8:16, 8:16], exif[ORIENTATION] = 255, 6
    Image.fromarray(picture).save(source, exif=exif, lossless=True)
    assert find_faces(source).returncode == 0
    line = f"redact {source} out.png faces.csv margin=1 --keep=tags"
    command(*line.split())
    assert pixels("out.png", "gray").max() < 128


for name in "in.PNG", "in.webp", "in.tif":
    case(finds_a_face_in_a_turned_photograph, name)


@case
def shows_each_value_on_a_sheet():
    make_noise()
    line = "blur in.mkv try.png --sheet --start=1 sigma=1,2,3 + convolve gain=1,0.5"
    command(*line.split())
    sheet = cv2.imread("try.png", cv2.IMREAD_GRAYSCALE).astype(int)
    step, labels = (len(sheet) + 4) // 2, set()
    assert sheet.shape[1] == 3 * 64 + 2 * 4
    for column in range(3):
        expected = filtered(f"blur sigma={column + 1}")[10]
        for row, gain in enumerate([1, 0.5]):
            cell = sheet[row * step : (row + 1) * step - 4, column * 68 : column * 68 + 64]
            assert abs(cell[-48:] - expected * gain).max() <= 1
            labels.add(cell[:-48].tobytes())
    assert len(labels) == 6
    command("fill", "in.mkv", "try.png", "--sheet", "aspect=1:1,2:1")


def reads_a_blur_s_size_from_its_spectrum(shape, factor, excess):
    """As docs/restoring.md says to, along the spectrum's middle rows."""
    cv2.imwrite("in.png", np.random.default_rng(1).integers(0, 65536, (400, 400), np.uint16))
    settings = f"shape={shape} radius=5 border-mode=wrap + spectrum"
    command("blur", "in.png", "out.png", *settings.split())
    brightness = cv2.imread("out.png", cv2.IMREAD_GRAYSCALE)[193:208, 600:660].mean(axis=0)
    assert abs(factor * 400 / brightness.argmin() - excess - 5) < 0.2


case(reads_a_blur_s_size_from_its_spectrum, "disc", 0.61, 0)
case(reads_a_blur_s_size_from_its_spectrum, "motion", 0.5, 0.5)


@case
def shows_the_right_form_after_a_mistake():
    for line, expected in {
        "blur a.mp4 b.mp4 +": "sigma=2 + bloom",
        "blur a.mp4 b.mp4 + + bloom": "sigma=2 + bloom",
        "blur a.mp4 b.mp4 bloom": "sigma=2 + bloom",
        "blur + bloom a.mp4 b.mp4": "EFFECT IN OUT",
        "blur a.mp4 b.mp4 + smudge": "not an effect",
        "blur a.mp4 b.mp4 + match": "needs TEMPLATE",
        "trails a.mp4 b.mp4 + redact 1,1,9,9": "Put redact before trails",
        "blur a.mp4 b.mp4 between=4-2": "between=2-4",
        "blur a.mp4 b.mp4 between=2": "between=2-4",
        "blur a.mp4 b.mp4 fade=1": "between=2-4 fade=0.5",
        "blur a.mp4 b.mp4 between=1-2 fade=0.6": "up to half",
        "redact a.mp4 b.mp4 1,1,9,9 between=1-3 fade=1": "no fade",
        "fill a.mp4 b.mp4 between=1-3": "no between",
        "fill a.mp4 b.mp4 aspect=16x9": "aspect=16:9",
        "fill a.mp4 b.mp4 aspect=0:0": "aspect=16:9",
        "blur a.mp4 b.mp4 aspect=16:9": "no setting 'aspect'",
        "blur a.mp4 b.mp4 sigma=1@2,3@1": "sigma=0@0,1@2.5",
        "blur a.mp4 b.mp4 sigma=1,3@1": "sigma=0@0,1@2.5",
        "blur a.mp4 b.mp4 sigma=-1@0,3@1": "a number from 0",
        "blur a.mp4 b.mp4 shape=box@0,disc@1": "no times",
        "blur --into=new sigma=2": "--into=FOLDER IN...",
        "blur --into=new a.png sigma=-2": "a number from 0",
        "redact --into=new a.png": "--into=FOLDER IN...",
        "blur a.png b.png --sheet sigma=2": "--sheet radius=6,8,10,12",
        "blur a.png b.mp4 --sheet sigma=1,2": "needs a .png",
        "blur a.png b.png --sheet sigma=1,2 gain=1,2 mix=0,1": "one or two lists",
        f"blur a.png b.png --sheet sigma={'1,' * 64}1": "up to 64",
    }.items():
        assert expected in mistake(line), line
    assert not os.listdir()


@case
def leads_its_help_with_what_matters():
    def settings(effect):
        return re.findall(r"^  ([\w-]+)=", command(effect, "--help"), re.MULTILINE)

    assert settings("bloom")[:3] == ["threshold", "gain", "sigma"]
    assert settings("fill")[0] == "aspect" and "between" not in settings("fill")
    assert not {"qos", "frequency", "roi-types", "fade"} & set(settings("redact"))
    assert {"frequency", "between", "fade"} < set(settings("convolve"))


@case
def completes_in_bash():
    Path("in.mp4").touch()
    script = """source "$1"; COMP_LINE=$3; COMP_POINT=${#3}
        _gst_cufft "$2"; echo "${COMPREPLY[*]}" """
    for line, expected in {
        "b": "blur bokeh bloom",
        "--quiet blur in.mp4 out.mp4 + sh": "sharpen",
        "blur --s": "--start= --sheet --software --salvage",
        "blur in.mp4 out.mp4 si": "sigma=",
        "blur in.mp4 out.mp4 + deblur me": "method=",
        "blur in.mp4 out.mp4 shape=l": "laplacian-of-gaussian lowpass",
        "blur in.mp4 out.mp4 linear-light=": "true false",
        "redact in": "",
    }.items():
        arguments = ROOT / "pipelines/command/completion.sh", program(), f"gst-cufft {line}"
        assert run("bash", "-c", script, "-", *arguments).strip() == expected, line


main()
