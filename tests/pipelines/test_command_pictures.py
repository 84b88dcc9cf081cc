"""gst-cufft gives photographs and numbered sequences back as what they were."""

import base64
import os
import re
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
from harness import attempt, case, main, run
from media import (
    HLG,
    IDENTITY,
    PQ,
    VIDEO,
    command,
    copy,
    described,
    difference,
    ffmpeg,
    frame_times,
    make,
    pixels,
    program,
    refusal,
    shape_of,
    streams,
)
from photographs import DATE, ORIENTATION, PROFILE, photograph, read, read_exr, scene, write_exr
from PIL import Image, ImageOps, PngImagePlugin
from scipy import ndimage

NOISE = np.random.default_rng(1).integers(0, 65536, (37, 53, 4), np.uint16)
BT709 = np.array([0.2126, 0.7152, 0.0722])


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


for name in "monob pal8 gray gray16be rgb24 rgb48be".split():
    case(gives_a_png_back, name, "blur", "kernel-taps=0 1 0")
for name in "ya8 ya16be rgba rgba64be".split():
    case(gives_a_png_back, name, "blur", "kernel-taps=0 1 0", "alpha-mode=copy")
case(gives_a_png_back, "rgba64be", "blur", IDENTITY)
case(gives_a_png_back, "rgba", "bokeh", "radius=0")


def keeps_a_photograph_s_metadata(source, output):
    photograph(source)
    command("blur", source, output, IDENTITY)
    result = Image.open(output)
    assert result.info["icc_profile"] == PROFILE and round(result.info["dpi"][0]) == 300
    assert result.getexif()[DATE] == "2020:01:02 03:04:05"
    assert abs(read(output) - read(source)).mean() < 1


for names in "in.jpg out.jpeg", "in.jpg out.png", "in.png out.JPG", "in.jpg out.tif":
    case(keeps_a_photograph_s_metadata, *names.split())


@case
def keeps_a_png_s_text_and_gamma():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Author", "Someone")
    notes.add(b"gAMA", (100000).to_bytes(4, "big"))
    Image.fromarray(scene().astype(np.uint8)).save("in.png", pnginfo=notes)
    command("blur", "in.png", "out.png", IDENTITY)
    assert Image.open("out.png").info.items() >= {"Author": "Someone", "gamma": 1.0}.items()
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
def turns_the_resolution_too():
    tags = Image.Exif()
    tags[ORIENTATION] = 6
    Image.fromarray(scene().astype(np.uint8)).save("in.png", exif=tags, dpi=(200, 100))
    for name in "out.png", "out.tif":
        command("blur", "in.png", name, IDENTITY)
        assert [round(dots) for dots in Image.open(name).info["dpi"]] == [100, 200], name


@case
def leaves_no_thumbnail_of_the_original():
    secret = b"\xff\xd8 the picture as it was"
    second = "0002 0201 0004 00000001 0000002c 0202 0004 00000001 00000018 00000000"
    exif = b"Exif\0\0" + bytes.fromhex(f"4d4d002a 00000008 0000 0000000e {second}") + secret
    Image.fromarray(scene().astype(np.uint8)).save("in.jpg", exif=exif)
    assert secret in Path("in.jpg").read_bytes()
    command("blur", "in.jpg", "out.jpg")
    assert secret[2:] not in Path("out.jpg").read_bytes()
    command("redact", "in.jpg", "out.jpg", "0 0 20 20", warnings=["tags"])
    assert b"Exif" not in Path("out.jpg").read_bytes()


def segment(marker, body):
    return bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2, "big") + body


def resource(number, body):
    """One of Photoshop's, of an even length."""
    return b"8BIM" + number.to_bytes(2, "big") + bytes(2) + len(body).to_bytes(4, "big") + body


XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"
 xmlns:GCamera="http://ns.google.com/photos/1.0/camera/"
 xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"
 xmlns:Container="http://ns.google.com/photos/1.0/container/"
 xmlns:Item="http://ns.google.com/photos/1.0/container/item/"
 xmp:Label="label-to-keep" tiff:Orientation="6" GCamera:MicroVideoOffset="9" hdrgm:Version="1.0">
<Container:Directory><rdf:Seq><rdf:li rdf:parseType="Resource">
<Container:Item Item:Semantic="GainMap"/></rdf:li></rdf:Seq></Container:Directory>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


@case
def keeps_what_is_true_of_a_photograph_and_nothing_stale():
    photograph("in.jpg", 6)
    photoshop = resource(0x404, b"\x1c\x02\x78\x00\x0fcaption-to-keep") + resource(
        0x40C, b"STALE!" * 9
    )
    notes = segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + XMP.encode())
    notes += segment(0xED, b"Photoshop 3.0\0" + photoshop) + segment(0xFE, b"comment-to-keep")
    data = Path("in.jpg").read_bytes()
    Path("in.jpg").write_bytes(data[:20] + notes + data[20:] + b"STALE video")

    def found(path):
        words = rb"\w+-to-keep|2020:01|STALE|tiff:Orientation|MicroVideo|hdrgm|Container"
        return {word.decode() for word in re.findall(words, Path(path).read_bytes())}

    kept = {"label-to-keep", "caption-to-keep", "comment-to-keep", "2020:01"}
    command("blur", "in.jpg", "out.jpg", warnings=["gain map"])
    assert found("out.jpg") == kept and Image.open("out.jpg").size == (120, 160)
    command("redact", "in.jpg", "out.jpg", "0 0 20 20", "--keep=tags", warnings=["gain map"])
    assert found("out.jpg") == kept
    command("redact", "in.jpg", "out.jpg", "0 0 20 20", warnings=["--keep=tags"])
    assert not found("out.jpg") and Image.open("out.jpg").info["icc_profile"] == PROFILE


def leaves_no_picture_in_a_tag(effect, *settings):
    secret = b"\xff\xd8\xff\xe0 the picture as it was!"
    text = base64.b64encode(secret)
    exif = Image.Exif()
    exif[0xC634] = b"Adobe\0" * (effect == "redact") + secret
    Image.new("L", (32, 32)).save("in.jpg", exif=exif)
    xmp = XMP.replace('MicroVideoOffset="9"', f'RelitInputImageData="{text.decode()}"')
    iptc = b"\x1c\x02\x78\x00\x0fcaption-to-keep\x1c\x02\xca\x00\x1b" + secret
    notes = segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + xmp.encode())
    notes += segment(0xED, b"Photoshop 3.0\0" + resource(0x404, iptc))
    data = Path("in.jpg").read_bytes()
    Path("in.jpg").write_bytes(data[:20] + notes + data[20:])
    command(effect, "in.jpg", "out.jpg", *settings, warnings=["gain map"])
    data = Path("out.jpg").read_bytes()
    assert b"caption-to-keep" in data and b"label-to-keep" in data
    assert secret not in data and text not in data


case(leaves_no_picture_in_a_tag, "blur")
case(leaves_no_picture_in_a_tag, "redact", "0 0 9 9", "--keep=tags")


@case
def takes_a_jpeg_with_harmless_padding():
    photograph("clean.jpg")
    Path("in.jpg").write_bytes(
        Path("clean.jpg").read_bytes().replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)
    )
    copy("in.jpg", "out.png")
    assert np.array_equal(read("out.png"), read("clean.jpg"))


def pages_of(path):
    return cv2.imreadmulti(path, flags=cv2.IMREAD_UNCHANGED)[1]


def gives_a_tiff_back(kind, scale, shape):
    pages = np.random.default_rng(1).uniform(*scale, shape).astype(kind)
    assert cv2.imwritemulti("in.tif", list(pages), [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    for _ in range(2):
        command("convolve", "in.tif", "out.tif", "kernel-taps=1 0 0", "border-mode=wrap")
    result = np.array(pages_of("out.tif"))
    assert result.dtype == kind and np.allclose(result, np.roll(pages, -1, 2), rtol=0, atol=1e-3)


case(gives_a_tiff_back, "uint16", (0, 65535), (8, 20, 30))
case(gives_a_tiff_back, "uint16", (0, 65535), (1, 20, 30, 3))
case(gives_a_tiff_back, "int16", (-2000, 2000), (2, 20, 30))
case(gives_a_tiff_back, "float32", (-5, 100), (3, 20, 30))
case(gives_a_tiff_back, "float32", (-5, 100), (1, 20, 30, 3))


def gives_an_animation_back(name):
    frames = [Image.fromarray((np.roll(NOISE, n, 0) >> 8 | 1).astype(np.uint8)) for n in range(3)]
    times = {"duration": [40, 200, 70], "loop": 2}
    frames[0].save(name, save_all=True, append_images=frames[1:], lossless=True, **times)
    copy(name, f"out-{name}", "--lossless")
    result = Image.open(f"out-{name}")
    assert result.n_frames == 3 and result.info["loop"] == 2
    for n, frame in enumerate(frames):
        result.seek(n)
        assert (
            np.array_equal(result, frame) and round(result.info["duration"]) == times["duration"][n]
        )


case(gives_an_animation_back, "in.png")
case(gives_an_animation_back, "in.webp")


@case
def keeps_an_animation_s_length_and_its_ends():
    ffmpeg(*f"{VIDEO} -frames:v 12 %d.png".split())
    command("blur", "%d.png", "out.webp", "--rate=60")
    assert sum(map(int, run("vipsheader", "-f", "delay", "out.webp").split())) == 200
    command("blur", "out.webp", "last.png", "--start=0.19")
    command("blur", "%d.png", "all.tif")
    command("blur", "all.tif", "part.tif", "--rate=30", "--duration=0.1")
    assert Image.open("part.tif").n_frames == 3


@case
def gives_a_video_an_animation_s_rate():
    first, *rest = (Image.new("L", (32, 32), 20 * n) for n in range(10))
    first.save("in.gif", save_all=True, append_images=rest, duration=[100] + [20] * 9)
    copy("in.gif", "out.mkv")
    assert described("out.mkv", "avg_frame_rate") == ["50/1"]


@case
def keeps_the_frames_of_an_apng_with_long_tags():
    frames = [Image.new("RGB", (64, 48), (80 * n, 0, 0)) for n in range(3)]
    tags = PngImagePlugin.PngInfo()
    tags.add_text("Comment", "long " * 1000)
    frames[0].save("in.png", save_all=True, append_images=frames[1:], duration=40, pnginfo=tags)
    for _ in range(2):
        copy("in.png", "out.apng")
    assert len(frame_times("out.apng")) == 3


def gives_a_webp_back(lossless):
    Image.fromarray(scene().astype(np.uint8)).save("in.webp", lossless=lossless)
    copy("in.webp", "out.webp")
    assert (b"VP8L" in Path("out.webp").read_bytes()) == lossless
    assert abs(read("out.webp") - read("in.webp")).mean() <= (0 if lossless else 1)


case(gives_a_webp_back, True)
case(gives_a_webp_back, False)


@case
def reads_heic():
    photograph("in.png")
    run("vips", "copy", "in.png", "in.heic[Q=90]")
    copy("in.heic", "out.jpg")
    assert abs(read("out.jpg") - read("in.png")).mean() < 2
    assert Image.open("out.jpg").getexif()[DATE] == "2020:01:02 03:04:05"


def keeps_a_lamp_in_floats(n_planes, kind):
    planes = np.full((n_planes, 32, 32), 0.25)
    planes[:3, 16, 16] = 100
    planes[3:, :, 16:] = 1
    write_exr("in.exr", planes, kind)
    command("bokeh", "in.exr", "out.exr", "shape=box", "radius=2")
    expected = ndimage.uniform_filter(planes, (1, 5, 5), mode="nearest")
    assert np.allclose(read_exr("out.exr"), expected, rtol=2e-3)
    assert described("out.exr", "pix_fmt") == described("in.exr", "pix_fmt")


case(keeps_a_lamp_in_floats, 1, "float")
case(keeps_a_lamp_in_floats, 3, "half")
case(keeps_a_lamp_in_floats, 4, "float")


@case
def shows_linear_light_as_it_looks():
    """18% grey is the code 118. The second picture is half transparent, and so premultiplied."""
    write_exr("1.exr", np.full((3, 32, 32), 0.18))
    write_exr("2.exr", np.full((3, 32, 32), 0.18))
    write_exr("half.exr", np.reshape([0.09, 0.09, 0.09, 0.5], (4, 1, 1)) * np.ones((32, 32)))
    copy("%d.exr", "out.mp4", warnings=["32 bits"])
    assert abs(pixels("out.mp4") - 118).max() <= 2 and shape_of("out.mp4") == (2, 32, 32)
    copy("half.exr", "out.png", warnings=["32 bits"])
    assert abs(read("out.png") / 257 - (118, 118, 118, 127.5)).max() < 1
    copy("out.png", "back.exr")
    assert np.allclose(read_exr("back.exr"), read_exr("half.exr"), atol=0.002)


@case
def keeps_the_range_of_grey_floats():
    codes, light = (np.repeat([row] * 32, 8, 1) for row in ([0, 118, 0, 255], [0, 0.18, 0, 1]))
    cv2.imwrite("in.png", codes.astype(np.uint8))
    copy("in.png", "out.exr")
    assert abs(read_exr("out.exr") - light).max() < 0.005
    copy("out.exr", "out.png", warnings=["32 bits"])
    assert abs(read("out.png") / 257 - codes).max() < 2


def keeps_a_png_s_look(chunk, body, stored, shown):
    Image.new("RGB", (32, 32), stored).save("in.png")
    data, chunk = Path("in.png").read_bytes(), chunk.encode() + body
    chunk = len(body).to_bytes(4, "big") + chunk + zlib.crc32(chunk).to_bytes(4, "big")
    Path("in.png").write_bytes(data[:33] + chunk + data[33:])
    copy("in.png", "out.png")
    assert chunk in Path("out.png").read_bytes() and np.array_equal(read("out.png"), read("in.png"))
    copy("in.png", "out.jpg")
    assert abs(read("out.jpg")[..., ::-1] - shown).max() <= 2, read("out.jpg")[0, 0]


case(keeps_a_png_s_look, "gAMA", (100000).to_bytes(4, "big"), (46, 46, 46), 118)
case(keeps_a_png_s_look, "cICP", bytes([1, 13, 0, 0]), (16, 126, 235), (0, 128, 255))
# Display P3's name for sRGB's (200, 100, 50).
case(keeps_a_png_s_look, "cICP", bytes([12, 13, 0, 1]), (187, 105, 62), (200, 100, 50))


@case
def converts_a_profile_for_a_video():
    Image.new("RGB", (32, 32), (200, 100, 50)).save("plain.png")
    run("vips", "icc_transform", "plain.png", "in.jpg[Q=100]", "p3", "--input-profile=srgb")
    assert abs(read("in.jpg") - read("plain.png")).max() > 10
    copy("in.jpg", "out.mp4", warnings=["Exif"])
    assert abs(pixels("out.mp4").reshape(-1, 3) - (200, 100, 50)).max() <= 3


def linear_grey_profile():
    tags = struct.pack(">I4sII4sIIHH", 1, b"kTRC", 144, 14, b"curv", 0, 1, 256, 0)
    return struct.pack(">I", 160) + PROFILE[4:16] + b"GRAY" + PROFILE[20:128] + tags


def takes_a_grey_picture_s_profile_if_it_fits(name, mode, fits):
    profile = linear_grey_profile() if fits else PROFILE
    Image.new("L", (32, 32), 55).convert(mode).save(name, icc_profile=profile)
    command("blur", name, "out.mkv", "--lossless")
    assert abs(pixels("out.mkv") - (128 if fits else 55)).max() <= 1


case(takes_a_grey_picture_s_profile_if_it_fits, "in.jpg", "L", False)
case(takes_a_grey_picture_s_profile_if_it_fits, "in.jpg", "L", True)
case(takes_a_grey_picture_s_profile_if_it_fits, "in.png", "LA", True)


def shows_hdr_in_pictures(colours, grey, paper):
    """These levels are 18% grey and white paper, by ITU-R BT.2408."""
    luma = np.repeat(64 + 876 * np.array([grey, paper]), 512).round().astype("<u2")
    frame = luma.tobytes() + np.full(512, 512, "<u2").tobytes()
    make("in.mp4", f"-f rawvideo -pix_fmt yuv420p10le -s 32x32 -i - {colours} -qp 0", data=frame)
    copy("in.mp4", "out.jpg", warnings=["10 bits"])
    assert abs(read("out.jpg")[4] - 100).max() < 5 and abs(read("out.jpg")[28] - 225).max() < 5
    copy("in.mp4", "out.apng")
    named = described("out.apng", "color_transfer") == described("in.mp4", "color_transfer")
    assert named or difference("out.apng", "out.jpg") < 3
    copy("in.mp4", "out.png")
    copy("out.png", "back.mp4", warnings=["16 bits"])
    fields = "color_primaries", "color_transfer"
    assert described("back.mp4", *fields) == described("in.mp4", *fields)
    assert difference("in.mp4", "back.mp4", "yuv420p10le") < 2


case(shows_hdr_in_pictures, PQ, 0.38, 0.58)
case(shows_hdr_in_pictures, HLG, 0.38, 0.75)


def shows_nothing_that_alpha_erased(output):
    picture = (NOISE[:36, :52] >> 8).astype(np.uint8)
    picture[..., 3] = 255 * (np.arange(52) >= 32)
    cv2.imwrite("in.png", picture)
    copy("in.png", output, "--quality=best", warnings=["Transparency"])
    assert np.ptp(pixels(output).reshape(36, 52, 3)[:, :16]) <= 2


case(shows_nothing_that_alpha_erased, "out.jpg")
case(shows_nothing_that_alpha_erased, "out.mp4")


def filters_a_sequence_of(kind):
    ffmpeg(
        *f"{VIDEO} -frames:v 3 -pix_fmt {'gbrpf32le' if kind == 'exr' else 'rgb48le'}".split(),
        f"%d.{kind}",
    )
    copy(f"%d.{kind}", f"out%d.{kind}")
    assert np.array_equal(pixels(f"out%d.{kind}", "rgb48le"), pixels(f"%d.{kind}", "rgb48le"))


case(filters_a_sequence_of, "tif")
case(filters_a_sequence_of, "exr")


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
def heeds_the_depth_of_each_file_of_a_sequence():
    cv2.imwrite("1.ppm", (NOISE[..., :3] >> 8).astype(np.uint8))
    cv2.imwrite("2.ppm", NOISE[..., :3])
    copy("%d.ppm", "out%d.png")
    assert np.array_equal(read("out2.png"), read("2.ppm"))
    copy("%d.ppm", "out.mp4", warnings=["16 bits"])


@case
def writes_one_frame_of_a_video():
    make("in.mp4", f"{VIDEO} -pix_fmt yuv444p")
    command("blur", "in.mp4", "out.png", IDENTITY, "--start=0.4", warnings=["first frame"])
    assert abs(pixels("out.png") - pixels("in.mp4").reshape(25, -1)[10]).mean() < 1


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
    Image.new("L", (8, 8)).save("pages.tif", save_all=True, append_images=[Image.new("L", (4, 4))])
    assert re.search("further pictures.*--drop", refusal("blur", "pages.tif", "out.tif"))
    cv2.imwrite("doubles.tif", np.ones((8, 8)))
    assert "damaged" not in attempt(program(), "blur", "doubles.tif", "other.tif").stderr
    os.rename("pages.tif", "photo.NEF")
    assert "raw file" in refusal("blur", "photo.NEF", "out.tif")
    for number in 1, 2:
        photograph(f"{number}.png")
    assert "is the input" in refusal("blur", "%d.png", "./%d.png")
    Path("3.png").write_text("no picture")
    assert "3.png" in refusal("blur", "%d.png", "out%d.png")


@case
def writes_square_pixels():
    make("in.mp4", f"{VIDEO} -frames:v 1 -vf setsar=3/2")
    copy("in.mp4", "out.png")
    assert Image.open("out.png").size == (144, 64)


main()
