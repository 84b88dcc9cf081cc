"""What each of gst-cufft's effects does to a picture."""

import re
import shlex

import cv2
import numpy as np
from harness import ROOT, case, main, run
from media import (
    HLG,
    PQ,
    VIDEO,
    command,
    copy,
    difference,
    join,
    make,
    pixels,
    refusal,
    shape_of,
)
from photographs import ORIENTATION, photograph, read, read_exr, scene, write_exr
from PIL import Image, ImageOps
from scipy import ndimage

MANUALS = "docs/command.md", "pipelines/command/gst-cufft.1.in"


def apply(effect, picture, *settings):
    cv2.imwrite("in.png", picture.round().clip(0, 255).astype(np.uint8))
    command(effect, "in.png", "out.png", *settings)
    return read("out.png")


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
case(bloom_glows_in_hdr, HLG, 400, 940)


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
def denoise_cleans_a_photograph():
    clean = ndimage.gaussian_filter(scene(), 3, mode="reflect") / 2 + 64
    noisy = clean + np.random.default_rng(1).normal(0, 8, clean.shape)
    assert np.std(apply("denoise", noisy) - clean) < 4


@case
def stabilize_undoes_a_jolt():
    for number in range(9):
        cv2.imwrite(f"{number}.png", np.roll(scene(), 3 * (number == 4), 1).astype(np.uint8))
    command("stabilize", "%d.png", "out%d.png")
    jolt = abs(read("4.png").astype(float) - read("3.png")).mean()
    assert abs(read("out4.png").astype(float) - read("out3.png")).mean() < jolt / 5


def stabilize_leaves_a_single_picture_alone(made, source):
    make(made, f"{VIDEO} -frames:v 1")
    command("sharpen", source, "wanted.png")
    command("stabilize", source, "out.png", "+", "sharpen", warnings=["single picture"])
    assert np.array_equal(read("out.png"), read("wanted.png"))
    line = f"blur {source} out.png shape=identity between=0- + stabilize + sharpen"
    command(*line.split(), warnings=["single picture"])
    assert np.array_equal(read("out.png"), read("wanted.png"))


case(stabilize_leaves_a_single_picture_alone, "in.jpg", "in.jpg")
case(stabilize_leaves_a_single_picture_alone, "in.bmp", "in.bmp")
case(stabilize_leaves_a_single_picture_alone, "in1.png", "in%d.png")


def stabilize_takes_two_frames_for_a_video(source):
    make(source, f"{VIDEO} -frames:v 2")
    command("stabilize", source, "out.mkv", "--lossless")
    assert difference(source, "out.mkv") > 10


case(stabilize_takes_two_frames_for_a_video, "in.gif")
case(stabilize_takes_two_frames_for_a_video, "in.mp4")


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


def match_writes_its_scores(source, output):
    make(source, f"{VIDEO} -frames:v 1 -pix_fmt {'rgb24' if '.png' in source else 'yuv420p'}")
    make("part.png", f"-i {source} -vf format=rgb24,crop=24:24:60:30")
    command("match", source, output, "part.png", "output=scores", "--lossless")
    scores = pixels(output).reshape(64, 96, 3)
    assert np.ptp(scores, axis=2).max() <= 1 and scores[30, 60, 0] == scores.max() > 245


case(match_writes_its_scores, "in.png", "out.png")
case(match_writes_its_scores, "in.mp4", "out.mp4")


@case
def match_scores_floats_with_alpha():
    write_exr("in.exr", [scene(40, 40)[:32, :32] / 255] * 3 + [np.ones((32, 32))])
    cv2.imwrite("part.png", scene(40, 40)[5:25, 7:27].astype(np.uint8))
    command("match", "in.exr", "out.exr", "part.png", "output=scores")
    scores = read_exr("out.exr")[0]
    assert scores[5, 7] == scores.max() > 0.99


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


def box_at(x, y, width, height, scale=1):
    sides = ":".join(str(scale * side) for side in (x, y, width, height))
    return f"-f lavfi -i color=s={96 * scale}x{64 * scale}:d=0.2,drawbox={sides}:white:fill"


def redact_hides_what_is_shown(source, regions, *warnings):
    """A white box in a region of four times its area becomes a dark grey."""
    if source == "grows.ts":
        second = f"{box_at(60, 40, 16, 8, 2)} -c:v libx264  -output_ts_offset 0.32"
        join(source, f"{box_at(60, 40, 16, 8)} -c:v libx264", second)
    else:
        make("wide.mkv", f"{box_at(60, 40, 16, 8)},setsar=2")
        run("mkvmerge", "-o", "turned.mkv", "--projection-pose-roll", "0:-90", "wide.mkv")
    for start in 0, 0.36 if source == "grows.ts" else 0.1:
        command("redact", source, "out.mkv", regions, f"--start={start}", warnings=warnings)
        assert pixels("out.mkv", "gray").max() < 100 < pixels(source, "gray").max()


case(redact_hides_what_is_shown, "grows.ts", "52 36 32 16", "are scaled")
case(redact_hides_what_is_shown, "wide.mkv", "104 36 64 16")
case(redact_hides_what_is_shown, "turned.mkv", "6 52 8 32", "tags")


@case
def redact_quotes_regions_as_they_were_given():
    make("in.mp4", f"{VIDEO} -frames:v 1 -vf setsar=2")
    line = "redact", "in.mp4", "out.mp4"
    assert '"200 1 9 9" is outside the 192x64' in refusal(*line, "1 1 9 9; 200 1 9 9")
    assert '"10 1" is not four' in refusal(*line, "10 1")
    command(*line, "191,1,1,9")


@case
def redact_hides_all_else_when_inverted():
    result = apply("redact", scene(), "40 20 60 40", "invert=true")
    assert np.array_equal(result[20:60, 40:100], scene()[20:60, 40:100])
    assert np.ptp(result[70:]) <= 1


@case
def redact_leaves_no_old_frames_beside_the_new():
    make("in.mp4", f"{VIDEO} -t 0.2")
    copy("in.mp4", "%d.png")
    assert "2 files from before" in refusal(
        "redact", "in.mp4", "%d.png", "0 0 9 9", "--duration=0.12"
    )
    command("redact", "in.mp4", "%d.png", "0 0 9 9")


@case
def defocus_keeps_the_subject_sharp():
    mask = np.zeros((120, 160), np.uint8)
    mask[:, :80] = 255
    cv2.imwrite("mask.png", mask)
    change = abs(apply("defocus", scene(), "mask.png", "radius=6") - scene())
    assert change[:, :78].max() <= 1 and change[:, 90:].mean() > 10


@case
def defocus_follows_a_mask_that_moves():
    make("in.mp4", f"{VIDEO} -t 0.4 -qp 0")
    make("mask.mp4", "-f lavfi -i color=white:48x32:d=0.4 -vf drawbox=t=fill:enable=gte(n\\,5)")
    command("defocus", "in.mp4", "out.mp4", "mask.mp4", "radius=6", "--lossless")
    change = abs(pixels("out.mp4", "gray") - pixels("in.mp4", "gray")).reshape(10, -1).mean(axis=1)
    assert change[:5].max() < 1 and change[5:].min() > 5, change


def defocus_gives_each_frame_its_mask(name, start):
    make("in.mp4", f"{VIDEO} -r 30 -frames:v 14 -qp 0")
    masks = [Image.new("L", (48, 32), 255 * (n % 3 == 0)) for n in range(14)]
    masks[0].save("masks.tif", save_all=True, append_images=masks[1:])
    for n, mask in enumerate(masks):
        mask.save(f"{n}.png")
    if not name.endswith((".png", ".tif")):
        make(name, "-r 30 -i %d.png -c:v ffv1")
    command("defocus", "in.mp4", "out.mkv", name, "radius=6", "--lossless", f"--start={start / 30}")
    before, after = (pixels(path, "gray").reshape(-1, 96 * 64) for path in ("in.mp4", "out.mkv"))
    sharp = abs(after - before[start:]).mean(axis=1) < 1
    assert list(sharp) == [n % 3 == 0 for n in range(start, 14)]


for name in "%d.png", "masks.mkv", "masks.avi", "masks.tif":
    case(defocus_gives_each_frame_its_mask, name, 0)
for name in "%d.png", "masks.mkv":
    case(defocus_gives_each_frame_its_mask, name, 5)


@case
def defocus_turns_the_mask_with_the_photograph():
    photograph("in.jpg", 6)
    turned = Image.Exif()
    turned[ORIENTATION] = 6
    Image.fromarray(np.uint8([[255] * 80 + [0] * 80] * 120)).save("mask.png", exif=turned)
    command("defocus", "in.jpg", "out.png", "mask.png", "radius=6")
    change = abs(read("out.png") - ImageOps.exif_transpose(Image.open("in.jpg")))
    assert change[:78].max() <= 1 and change[90:].mean() > 10


@case
def defocus_makes_no_blob_of_a_glint():
    np.save("far.npy", np.zeros((2, 2)))
    picture = np.full((100, 100), 60.0)
    picture[50, 50] = 255
    assert apply("defocus", picture, "far.npy", "radius=4").max() < 80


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
def spectrum_is_grey_beside_floats():
    write_exr("in.exr", [scene(40, 40)[:32, :32] / 255] * 3)
    command("spectrum", "in.exr", "out.tif")
    right = read("out.tif")[:, 32:]
    assert np.ptp(right, axis=2).max() < 0.001 and right[16, 16, 0] > 1.5 * np.median(right)


@case
def every_effect_explains_itself_and_runs_as_shown():
    make("in.mp4", f"{VIDEO} -t 0.2 -vf scale=640:200,setsar=1")
    cv2.imwrite("logo.png", scene(20, 20).astype(np.uint8))
    cv2.imwrite("mask.png", scene(20, 20).astype(np.uint8))
    effects = re.findall(r"^  (\w+)  ", command("--help"), re.MULTILINE)
    manuals = [(ROOT / name).read_text(encoding="utf-8") for name in MANUALS]
    for word in effects + re.findall(r"^  --(\w+)", command("--help"), re.MULTILINE):
        assert all(word in manual for manual in manuals), word
    assert len(effects) == 15
    for effect in effects:
        text = command(effect, "--help")
        assert "\n  backend=auto\n" in text and "name=" not in text
        command(*shlex.split(re.search(r"^  gst-cufft (.*)", text, re.MULTILINE)[1]))


main()
