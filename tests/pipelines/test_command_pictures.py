"""gst-cufft on photographs and numbered sequences, and what each effect does to a picture."""

import os
import re
import shlex
from pathlib import Path

import cv2
import numpy as np
from harness import ROOT, case, main
from media import (
    IDENTITY,
    PQ,
    VIDEO,
    command,
    difference,
    frame_times,
    make,
    pixels,
    refusal,
    shape_of,
    streams,
)
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from scipy import ndimage

NOISE = np.random.default_rng(1).integers(0, 65536, (37, 53, 4), np.uint16)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
MANUALS = "docs/command.md", "pipelines/command/gst-cufft.1.in"
ORIENTATION, DATE = 0x0112, 0x0132
BT709 = np.array([0.2126, 0.7152, 0.0722])


def read(path):
    return cv2.imread(path, cv2.IMREAD_UNCHANGED).astype(float)


def apply(effect, picture, *settings):
    cv2.imwrite("in.png", picture.round().clip(0, 255).astype(np.uint8))
    command(effect, "in.png", "out.png", *settings)
    return read("out.png")


def scene(height=120, width=160):
    """Grey blocks with sharp edges."""
    blocks = np.random.default_rng(2).uniform(40, 215, (height // 10, width // 10))
    return np.kron(blocks, np.ones((10, 10))).round()


@case
def reports_no_time_that_it_has_not_measured():
    cv2.imwrite("in.png", scene().astype(np.uint8))
    report = command("blur", "in.png", "out.png")
    assert "Filtered 1 frame on" in report and "ms a frame" not in report, report


def gives_a_png_back(pixel_format, *settings):
    line = f"-f rawvideo -pix_fmt rgba64le -s 53x37 -i - -pix_fmt {pixel_format}"
    make("in.png", line, data=NOISE.tobytes())
    command(settings[0], "in.png", "out.png", *settings[1:])
    if pixel_format in ("pal8", "monob"):
        assert difference("in.png", "out.png", "rgba") == 0
    else:
        assert streams("out.png", "video")[0]["pix_fmt"] == pixel_format
        assert difference("in.png", "out.png", "rgba64le") == 0


for name in "monob pal8 gray gray16be ya8 ya16be rgb24 rgb48be rgba rgba64be".split():
    case(gives_a_png_back, name, "blur", "kernel-taps=0 1 0")
case(gives_a_png_back, "rgba64be", "blur", IDENTITY)
case(gives_a_png_back, "rgba", "bokeh", "radius=0")


def photograph(path, way=1, **options):
    exif = Image.Exif()
    exif.update({ORIENTATION: way, DATE: "2020:01:02 03:04:05"})
    picture = Image.fromarray(np.dstack([scene()] * 3).astype(np.uint8))
    picture.save(path, exif=exif, icc_profile=PROFILE, dpi=(300, 300), quality=95, **options)


def keeps_a_photograph_s_metadata(source, output):
    photograph(source)
    command("blur", source, output, IDENTITY)
    result = Image.open(output)
    assert result.info["icc_profile"] == PROFILE and round(result.info["dpi"][0]) == 300
    assert result.getexif()[DATE] == "2020:01:02 03:04:05"
    assert abs(read(output) - read(source)).mean() < 1


for names in ("in.jpg", "out.jpeg"), ("in.jpg", "out.png"), ("in.png", "out.JPG"):
    case(keeps_a_photograph_s_metadata, *names)


@case
def keeps_a_png_s_text_and_gamma():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Author", "Someone")
    notes.add(b"gAMA", (100000).to_bytes(4, "big"))
    Image.fromarray(scene().astype(np.uint8)).save("in.png", pnginfo=notes)
    command("blur", "in.png", "out.png", IDENTITY)
    assert Image.open("out.png").info == {"Author": "Someone", "gamma": 1.0}
    assert np.array_equal(read("out.png"), scene())


@case
def turns_a_photograph_upright():
    for way in range(2, 9):
        photograph("in.png", way)
        command("blur", "in.png", "out.png", IDENTITY)
        result = Image.open("out.png")
        assert np.array_equal(result, ImageOps.exif_transpose(Image.open("in.png"))), way
        assert result.getexif()[ORIENTATION] == 1


@case
def leaves_no_thumbnail_of_the_original():
    secret = b"\xff\xd8 the picture as it was"
    second = "0002 0201 0004 00000001 0000002c 0202 0004 00000001 00000018 00000000"
    exif = b"Exif\0\0" + bytes.fromhex(f"4d4d002a 00000008 0000 0000000e {second}") + secret
    Image.fromarray(scene().astype(np.uint8)).save("in.jpg", exif=exif)
    assert secret in Path("in.jpg").read_bytes()
    command("blur", "in.jpg", "out.jpg")
    assert secret[2:] not in Path("out.jpg").read_bytes()
    command("redact", "in.jpg", "out.jpg", "0 0 20 20", warnings=["Exif"])
    assert b"Exif" not in Path("out.jpg").read_bytes()


@case
def writes_and_reads_a_sequence():
    make("in.mp4", f"{VIDEO} -t 0.4 -colorspace bt709 -pix_fmt yuv444p")
    command("blur", "in.mp4", "a%03d.png", IDENTITY)
    assert sorted(os.listdir()) == [f"a{n:03}.png" for n in range(1, 11)] + ["in.mp4"]
    assert difference("in.mp4", "a%03d.png") < 1
    command("blur", "a%03d.png", "out.mp4", IDENTITY, "--rate=30000/1001", "--quality=best")
    assert np.allclose(frame_times("out.mp4"), np.arange(10) * 1001 / 30000, atol=1e-5)
    luma = 16 + pixels("a%03d.png").reshape(-1, 3) @ BT709 * 219 / 255
    assert abs(pixels("out.mp4", "gray", "-vf extractplanes=y") - luma).mean() < 1


@case
def converts_between_rgb_and_yuv_exactly():
    rgb = NOISE[..., :3] >> 8
    cv2.imwrite("in.png", rgb[..., ::-1].astype(np.uint8))
    red, _, blue = np.eye(3)
    rows = BT709 * 219, (blue - BT709) * 224 / 1.8556, (red - BT709) * 224 / 1.5748
    matrix, black = np.array(rows) / 255, (16, 128, 128)
    command("convolve", "in.png", "yuv.mp4", "--lossless", warnings=["rounded to YUV"])
    yuv = pixels("yuv.mp4", "yuv444p").reshape(3, 37, 53).transpose(1, 2, 0)
    assert abs(yuv - (rgb @ matrix.T + black)).max() < 0.51
    command("convolve", "yuv.mp4", "out.png")
    expected = ((yuv - black) @ np.linalg.inv(matrix).T).clip(0, 255)
    assert abs(read("out.png")[..., ::-1] - expected).max() < 0.51


@case
def keeps_a_sequence_s_numbers_and_formats():
    cv2.imwrite("9.png", NOISE)
    cv2.imwrite("10.png", scene().astype(np.uint8))
    cv2.imwrite("12.png", (NOISE[..., :3] >> 8).astype(np.uint8))
    cv2.imwrite("b99.png", NOISE)
    warnings = "after 10 comes 12", "from before"
    command("blur", "%d.png", "b%02d.png", IDENTITY, warnings=warnings)
    for number in 9, 10, 12:
        assert np.array_equal(read(f"b{number:02}.png"), read(f"{number}.png"))


@case
def writes_one_frame_of_a_video():
    make("in.mp4", f"{VIDEO} -pix_fmt yuv444p")
    command("blur", "in.mp4", "out.png", IDENTITY, "--start=0.4", warnings=["first frame"])
    assert abs(pixels("out.png") - pixels("in.mp4").reshape(25, -1)[10]).mean() < 1


@case
def ends_while_the_decoder_is_still_starting():
    """Whether it is depends on a race, which a clip this short loses about once in 15 runs."""
    make("in.mp4", f"{VIDEO} -frames:v 3")
    for _ in range(50):
        command("blur", "in.mp4", "out.png", warnings=["first frame"])


def refuses_a_picture(name, cut, message):
    photograph(name)
    Path(name).write_bytes(Path(name).read_bytes()[:cut])
    assert message in refusal("blur", name, "out.png")


case(refuses_a_picture, "in.png", -100, "cut short")
case(refuses_a_picture, "in.jpg", -100, "damaged")
case(refuses_a_picture, "in.jpg", 30, "in.jpg")


@case
def refuses_odd_pictures():
    Image.new("CMYK", (8, 8)).save("print.jpg")
    assert "CMYK" in refusal("blur", "print.jpg", "out.jpg")
    Image.new("1", (16385, 1)).save("wide.png")
    assert "16384" in refusal("blur", "wide.png", "out.png")
    make("deep.tif", f"{VIDEO} -frames:v 1 -pix_fmt rgb48le")
    assert "Save it as a PNG" in refusal("blur", "deep.tif", "out.png")
    Image.new("L", (64, 14)).save("thin.png")
    assert "at least 16 pixels" in refusal("blur", "thin.png", "out.mp4")
    for number in 1, 2:
        photograph(f"{number}.png")
    assert "is the input" in refusal("blur", "%d.png", "./%d.png")
    Path("3.png").write_text("no picture")
    assert "3.png" in refusal("blur", "%d.png", "out%d.png")


@case
def blur_goes_by_the_picture_s_size():
    for height in 200, 400:
        picture = scene(height, 500)
        expected = ndimage.gaussian_filter(picture, height / 100, mode="nearest")
        assert abs(apply("blur", picture) - expected).max() <= 1.5
    assert np.array_equal(apply("blur", picture, "sigma=2%"), apply("blur", picture, "sigma=8"))


@case
def blur_lets_no_hidden_colour_show():
    picture = np.full((100, 100, 4), (0, 255, 0, 0.0))
    picture[30:70, 30:70] = 0, 0, 255, 255
    result = apply("blur", picture, "sigma=3")
    assert result[..., 1].max() == 0 and 50 < result[50, 29, 3] < 200


def one_light(level=255):
    picture = np.zeros((300, 300))
    picture[148:153, 148:153] = level
    return picture


@case
def bokeh_keeps_a_light_bright():
    result = apply("bokeh", one_light())
    assert result[150, 154] > 200 and result[150, 160] == 0


def bloom_glows_in_hdr(colours, paper, lamp):
    luma = np.full((128, 128), paper, "<u2")
    luma[60:68, 60:68] = lamp
    frame = luma.tobytes() + np.full(8192, 512, "<u2").tobytes()
    make("in.mp4", f"-f rawvideo -pix_fmt yuv420p10le -s 128x128 -i - {colours} -qp 0", data=frame)
    command("bloom", "in.mp4", "out.mp4", "--lossless")
    result = pixels("out.mp4", "yuv420p10le")[: 128 * 128].reshape(128, 128)
    assert result[64, 70] > paper + 20 and abs(result[5, 5] - paper) <= 1, result[64]


case(bloom_glows_in_hdr, PQ, 400, 723)
case(bloom_glows_in_hdr, PQ.replace("smpte2084", "arib-std-b67"), 400, 940)


@case
def sharpen_steepens_edges():
    soft = ndimage.gaussian_filter(scene(600, 600), 1.2)
    assert abs(np.diff(apply("sharpen", soft))).max() > 1.2 * abs(np.diff(soft)).max()


@case
def deblur_undoes_a_blur():
    blurred = ndimage.gaussian_filter(scene(), 2, mode="reflect")
    restored = apply("deblur", blurred, "shape=gaussian", "sigma=2")
    assert np.mean((restored - scene()) ** 2) < np.mean((blurred - scene()) ** 2) / 2


@case
def destripe_removes_stripes():
    striped = scene() + 20 * np.cos(2 * np.pi * (np.arange(120)[:, None] + 0.5) / 8)
    result = apply("destripe", striped, "frequency=0.125", "angle=90")
    assert abs(result - scene()).mean() < abs(striped - scene()).mean() / 3


@case
def trails_fade_over_twelve_frames():
    for number in range(16):
        cv2.imwrite(f"{number}.png", np.full((8, 8), 234 * (number == 2), np.uint8))
    command("trails", "%d.png", "out%d.png")
    levels = [read(f"out{number}.png")[4, 4] for number in range(16)]
    assert levels == [0, 0, *range(36, 0, -3), 0, 0], levels


@case
def match_ignores_a_template_s_clear_pixels():
    template = np.dstack([scene()[25:65, 45:85]] * 3 + [np.full((40, 40), 255)])
    template[:, :15] = 255, 255, 255, 0
    cv2.imwrite("a=b.png", template.astype(np.uint8))
    rows, columns = np.nonzero(apply("match", scene(), "a=b.png", "threshold=0.99") != scene())
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (25, 64, 45, 84)


@case
def redact_leaves_only_a_region_s_mean():
    picture, mirrored = scene(), scene()
    mirrored[20:60, 40:100] = np.flip(picture[20:60, 40:100])
    result = apply("redact", picture, "40 20 60 40")
    assert np.array_equal(result, apply("redact", mirrored, "regions=40 20 60 40"))
    result[20:60, 40:100] = picture[20:60, 40:100]
    assert np.array_equal(result, picture)


@case
def redact_refuses_to_hide_nothing():
    photograph("in.png")
    assert "needs REGIONS" in refusal("redact", "in.png", "out.png")
    assert "nothing" in refusal("redact", "in.png", "out.png", "500 500 20 20")


@case
def defocus_keeps_the_subject_sharp():
    mask = np.zeros((120, 160), np.uint8)
    mask[:, :80] = 255
    cv2.imwrite("mask.png", mask)
    change = abs(apply("defocus", scene(), "mask.png", "radius=6") - scene())
    assert change[:, :78].max() <= 1 and change[:, 90:].mean() > 10


@case
def defocus_warns_of_a_map_on_another_scale():
    cv2.imwrite("in.png", scene())
    slope = np.linspace(0, 1, 64).reshape(8, 8)
    maps = [
        (7 + 53 * slope, ["up to 60, but white is 1, so most"]),
        (slope.round().astype(np.uint8), ["up to 1, but white is 255, so all"]),
        (1.2 * slope, []),
        (slope > 0.5, []),
        (0 * slope, []),
    ]
    for values, warnings in maps:
        np.save("map.npy", values)
        command("defocus", "in.png", "out.png", "map.npy", warnings=warnings)


@case
def defocus_follows_a_mask_that_moves():
    make("in.mp4", f"{VIDEO} -t 0.4 -qp 0")
    make("mask.mp4", "-f lavfi -i color=white:48x32:d=0.4 -vf drawbox=t=fill:enable=gte(n\\,5)")
    command("defocus", "in.mp4", "out.mp4", "mask.mp4", "radius=6", "--lossless")
    change = abs(pixels("out.mp4", "gray") - pixels("in.mp4", "gray")).reshape(10, -1).mean(axis=1)
    assert change[:5].max() < 1 and change[5:].min() > 5, change


def spectrum_keeps_the_left_half(name, width, pixel_format, plane):
    codec = "-c:v ffv1" * name.endswith(".mkv")
    make(name, f"{VIDEO} -frames:v 1 -s {width}x64 -pix_fmt {pixel_format} {codec}")
    command("spectrum", name, f"both-{name}", "--lossless")
    assert shape_of(f"both-{name}") == (1, 64, 2 * width)
    for component in plane:
        options = "gray16le", f"-vf extractplanes={component}"
        before = pixels(name, *options)
        both = pixels(f"both-{name}", *options).reshape(-1, 2 * width >> (component == "u"))
        left, right = np.hsplit(both, 2)
        assert np.array_equal(left.ravel(), before)
    assert right[32, width // 2] == right.max() > 1.5 * np.median(right)


case(spectrum_keeps_the_left_half, "a.mkv", 96, "yuv420p", "uy")
case(spectrum_keeps_the_left_half, "a.mkv", 96, "yuv422p10le", "uy")
case(spectrum_keeps_the_left_half, "a.mkv", 97, "yuv420p10le", "y")
case(spectrum_keeps_the_left_half, "a.png", 97, "rgb24", "rb")
case(spectrum_keeps_the_left_half, "a.png", 97, "rgba64be", "rb")
case(spectrum_keeps_the_left_half, "a.png", 96, "gray", "y")


@case
def every_effect_explains_itself_and_runs_as_shown():
    make("in.mp4", f"{VIDEO} -t 0.2 -s 640x200")
    cv2.imwrite("logo.png", scene(20, 20).astype(np.uint8))
    cv2.imwrite("mask.png", scene(20, 20).astype(np.uint8))
    effects = re.findall(r"^  (\w+)  ", command("--help"), re.MULTILINE)
    manuals = [(ROOT / name).read_text(encoding="utf-8") for name in MANUALS]
    for word in effects + re.findall(r"^  --(\w+)", command("--help"), re.MULTILINE):
        assert all(word in manual for manual in manuals), word
    assert len(effects) == 12
    for effect in effects:
        text = command(effect, "--help")
        assert "\n  backend=auto\n" in text and "name=" not in text
        command(*shlex.split(re.search(r"^  gst-cufft (.*)", text, re.MULTILINE)[1]))


main()
