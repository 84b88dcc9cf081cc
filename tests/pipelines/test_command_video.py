"""gst-cufft keeps all that a video's frames are, but for what it filters."""

import os
import struct
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
from harness import Skip, case, main, run
from media import (
    HLG,
    PQ,
    SOUND,
    VIDEO,
    command,
    copy,
    described,
    difference,
    ffmpeg,
    ffmpeg_version,
    frame_times,
    join,
    lag,
    lasting,
    make,
    pixels,
    probe,
    program,
    shape_of,
    sound,
)

MASTERING = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
HDR = f"{PQ} -c:v libx265 -x265-params log-level=none:max-cll=1000,400:master-display={MASTERING}"
BT709 = "-vf setparams=color_primaries=bt709:color_trc=bt709:colorspace=bt709"
# AddressSanitizer holds on to what is freed.
NO_QUARANTINE = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
COLOURS = "pix_fmt", "color_range", "color_space", "color_transfer", "color_primaries"


def keeps_the_colours(options, output, *warnings):
    make("in.mp4", f"{VIDEO} -t 0.2 {options}")
    copy("in.mp4", output, "--quality=best", warnings=warnings)
    before, after = described("in.mp4", *COLOURS), described(output, *COLOURS)
    before[0], after[0] = (found[0].replace("yuvj", "yuv") for found in (before, after))
    assert before == after
    assert difference("in.mp4", output) < 2


for name in "out.mp4", "out.mkv", "out.webm":
    case(keeps_the_colours, "-pix_fmt yuvj420p -color_range pc", name)
    case(keeps_the_colours, PQ, name)
case(keeps_the_colours, "-pix_fmt yuv420p -s 1280x720", "out.mp4")
case(keeps_the_colours, BT709, "out.mp4")
case(
    keeps_the_colours, f"{BT709} -pix_fmt yuvj420p -color_range pc -movflags write_colr", "out.mov"
)
case(keeps_the_colours, "-pix_fmt yuv422p -colorspace smpte170m -color_range tv", "out.mov")
case(keeps_the_colours, HLG, "out.mov")


def hdr_metadata(path):
    (frame,) = probe(path, *"-show_frames -read_intervals %+#1".split())["frames"]
    found = {key: value for data in frame["side_data_list"] for key, value in data.items()}
    keys = "red_x green_y blue_x white_point_x max_luminance min_luminance max_content max_average"
    return [float(Fraction(found[key])) for key in keys.split()]


def keeps_hdr_metadata(output):
    make("in.mp4", f"{VIDEO} -t 0.2 {HDR}")
    copy("in.mp4", output)
    assert hdr_metadata(output) == hdr_metadata("in.mp4")


case(keeps_hdr_metadata, "out.mp4")
case(keeps_hdr_metadata, "out.mkv")


def keeps_hdr_metadata_in_the_container(output, *options):
    make("in.mp4", f"{VIDEO} -t 0.2 {HDR}")
    copy("in.mp4", output, *options)
    (sides,) = described(output, "side_data_list")
    found = {key: value for side in sides for key, value in side.items()}
    keys = "max_luminance", "min_luminance", "red_x", "max_content"
    assert [found[key] for key in keys] == ["1000/1", "1/10000", "17/25", 1000], found
    copy(output, "back.mp4")
    assert hdr_metadata("back.mp4") == hdr_metadata("in.mp4")


case(keeps_hdr_metadata_in_the_container, "out.webm")
case(keeps_hdr_metadata_in_the_container, "out.mkv", "--lossless")


def is_lossless(pixel_format, output):
    make("in.mkv", f"{VIDEO} -t 0.2 -pix_fmt {pixel_format} -c:v ffv1")
    copy("in.mkv", output, "--lossless")
    assert difference("in.mkv", output, pixel_format) == 0


for name in "out.mp4", "out.mov", "out.mkv", "out.webm":
    case(is_lossless, "yuv420p", name)
case(is_lossless, "yuv422p10le", "out.mp4")
case(is_lossless, "yuv444p12le", "out.mp4")
case(is_lossless, "yuv410p", "out.mkv")
case(is_lossless, "bgra", "out.mkv")
case(is_lossless, "gray16le", "out.mkv")
case(is_lossless, "yuva420p", "out.mkv")
case(is_lossless, "gbrp10le", "out.mkv")


def quality_trades_size_for_error(output):
    make("in.mp4", f"{VIDEO} -t 0.4 -qp 0")
    results = []
    for quality in "low", "high", "best":
        copy("in.mp4", output, f"--quality={quality}")
        results.append((Path(output).stat().st_size, -difference("in.mp4", output, "yuv420p")))
    assert (np.diff(results, axis=0) > 0).all(), results


case(quality_trades_size_for_error, "out.mp4")
case(quality_trades_size_for_error, "out.webm")


def keeps_each_frame_s_time(effect, source, options, output):
    make(source, f"{VIDEO} -t 2 -vf setpts=(N+N*N/7)/25/TB -fps_mode vfr {options}")
    command(effect, source, output)
    assert np.allclose(frame_times(output), frame_times(source), atol=0.0006)


case(keeps_each_frame_s_time, "blur", "in.mp4", "", "out.mp4")
case(keeps_each_frame_s_time, "blur", "in.mp4", "-pix_fmt yuv420p10le", "out.mkv")
case(keeps_each_frame_s_time, "blur", "in.mp4", "-pix_fmt yuv420p10le -c:v libvpx-vp9", "out.mp4")
case(keeps_each_frame_s_time, "blur", "in.mkv", "", "out.webm")
case(keeps_each_frame_s_time, "blur", "in.gif", "", "out.mp4")
case(keeps_each_frame_s_time, "blur", "in.mov", "-c:v qtrle", "out.mov")
case(keeps_each_frame_s_time, "spectrum", "in.mp4", "", "out.mp4")
case(keeps_each_frame_s_time, "trails", "in.mp4", "", "out.mp4")


def keeps_the_frame_s_form(options, field):
    make("in.mp4", f"{VIDEO} -t 0.2 {options}")
    copy("in.mp4", "out.mp4")
    assert described("out.mp4", field) == described("in.mp4", field)


case(keeps_the_frame_s_form, "-vf setsar=4/3", "sample_aspect_ratio")
case(keeps_the_frame_s_form, "-r 24000/1001", "r_frame_rate")


def keeps_the_order_of_fields(top_first):
    make("in.mp4", f"{VIDEO} -t 0.2 -flags +ildct -vf setfield={'tff' if top_first else 'bff'}")
    copy("in.mp4", "out.mp4")
    frames = probe("out.mp4", "-show_frames")["frames"]
    assert {(item["interlaced_frame"], item["top_field_first"]) for item in frames} == {
        (1, top_first)
    }


case(keeps_the_order_of_fields, 0)
case(keeps_the_order_of_fields, 1)


def turn(path, *matrix):
    data = bytearray(Path(path).read_bytes())
    a, b, c, d = (65536 * value for value in matrix)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    Path(path).write_bytes(data)


def turns_a_video_upright(*matrix):
    make("in.mp4", f"{VIDEO} -t 0.2 -pix_fmt yuv420p10le")
    turn("in.mp4", *matrix)
    copy("in.mp4", "out.mkv", "--lossless")
    assert difference("in.mp4", "out.mkv", "yuv420p10le") == 0


for signs in (0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1), (-1, 0, 0, 1), (0, 1, 1, 0):
    case(turns_a_video_upright, *signs)


def shows_the_same_field_first_when_turned(across, down):
    make("in.mp4", f"{VIDEO} -t 0.2 -flags +ildct -vf setfield=tff")
    turn("in.mp4", across, 0, 0, down)
    copy("in.mp4", "out.mp4")
    frames = probe("out.mp4", "-show_frames")["frames"]
    assert {(item["interlaced_frame"], item["top_field_first"]) for item in frames} == {
        (1, down > 0)
    }


case(shows_the_same_field_first_when_turned, -1, -1)
case(shows_the_same_field_first_when_turned, -1, 1)


def keeps_the_form_of_422_that_it_turns(options):
    make("in.mov", f"{VIDEO} -t 0.12 -s 256x256 {options}")
    turn("in.mov", 0, 1, -1, 0)
    copy("in.mov", "out.mov")
    assert described("out.mov", *COLOURS) == described("in.mov", *COLOURS)


case(keeps_the_form_of_422_that_it_turns, HLG.replace("420", "422"))
case(keeps_the_form_of_422_that_it_turns, f"{BT709} -c:v dnxhd -profile:v dnxhr_sq")


@case
def names_lost_transparency_and_depth():
    make("in.png", f"{VIDEO} -frames:v 1 -vf format=rgba64le,colorchannelmixer=aa=0.5")
    copy("in.png", "out.mp4", warnings=["Transparency", "16 bits"])


def takes_a_part(source, codecs):
    make(source, f"{VIDEO} {SOUND} -g 20 {codecs}".replace("duration=1", "duration=4"))
    copy(source, "out.mp4", "--start=0:02.2", "--duration=0.6", "--quality=best")
    frames, part = (pixels(path).reshape(-1, 96 * 64 * 3) for path in (source, "out.mp4"))
    numbers = [abs(frames - frame).sum(axis=1).argmin() for frame in part]
    assert numbers == list(range(55, 70)), numbers
    if not source.endswith(".gif"):
        skipped = frame_times(source)[69] - frame_times("out.mp4")[-1]
        assert abs(lag(sound(source), sound("out.mp4")) + skipped) < 0.003


case(takes_a_part, "in.mp4", "")
case(takes_a_part, "in.mkv", "-c:a aac")
case(takes_a_part, "in.ts", "-c:v libx264 -c:a aac")
case(takes_a_part, "in.gif", "")


@case
def scales_frames_whose_size_changes():
    join("in.h264", f"{VIDEO} -t 0.2", f"{VIDEO} -t 0.2 -s 144x96")
    copy("in.h264", "out.mp4", warnings=["144x96 are scaled"])
    assert shape_of("out.mp4") == (10, 64, 96)


def names_a_change_that_it_cannot_keep(options, warning):
    join("in.h264", f"{VIDEO} -t 0.2", f"{VIDEO} -t 0.2 {options}")
    copy("in.h264", "out.mp4", warnings=[warning])


case(names_a_change_that_it_cannot_keep, "-vf setsar=2", "pixel aspect ratio")
case(names_a_change_that_it_cannot_keep, "-flags +ildct -vf setfield=tff", "Interlacing")


def counts_a_part_s_frames(source, options, start, duration, expected):
    make(source, f"{lasting(16, VIDEO)} {options}")
    copy(source, "out.mkv", f"--start={start}", f"--duration={duration}", "--lossless")
    times = frame_times("out.mkv")
    assert len(times) == expected and np.allclose(np.diff(times), 0.04), times
    wanted = pixels(source, "gray").reshape(-1, 96 * 64)[int(np.ceil(start * 25)) :][:expected]
    assert np.array_equal(pixels("out.mkv", "gray"), wanted.ravel())


FRAGMENTS = "-g 25 -movflags frag_keyframe+empty_moov"
case(counts_a_part_s_frames, "in.webm", "-c:v libvpx -cpu-used 16 -g 100 -live 1", 14.5, 1, 25)
case(counts_a_part_s_frames, "in.mp4", FRAGMENTS, 1, 0.4, 10)
case(counts_a_part_s_frames, "in.mp4", "-x264-params open-gop=1:keyint=30", 13, 0.4, 10)
case(counts_a_part_s_frames, "in.ts", "-c:v libx264 -g 300", 11, 2, 50)


def starts_with_the_frame_that_shows(source):
    make(source, f"{lasting(3, VIDEO)} -r 1")
    copy(source, "out.mp4", "--start=0.5", "--duration=1.2")
    assert list(frame_times("out.mp4")) == [0, 0.5]
    assert abs(float(*described("out.mp4", "duration")) - 1.2) < 0.001


case(starts_with_the_frame_that_shows, "in.mp4")
case(starts_with_the_frame_that_shows, "in.gif")


def keeps_every_frame(options):
    make("in.mp4", f"{lasting(2)} -g 25 {options}")
    copy("in.mp4", "out.mp4")
    before, after = frame_times("in.mp4"), frame_times("out.mp4")
    assert len(after) == 50 and np.allclose(np.diff(after), np.diff(before), atol=1e-4)
    assert described("out.mp4", "has_b_frames") != [0]


case(keeps_every_frame, "-an -use_editlist 0")
case(keeps_every_frame, "-frag_duration 100000")


def shows_what_the_container_asks(since, *options):
    if ffmpeg_version() < since:
        raise Skip("this FFmpeg does not report it")
    make("plain.mkv", f"{VIDEO} -t 0.2")
    run("mkvmerge", "-o", "in.mkv", *options, "plain.mkv")
    copy("in.mkv", "out.mkv", "--lossless")
    assert shape_of("out.mkv") != shape_of("plain.mkv") and difference("in.mkv", "out.mkv") == 0


case(shows_what_the_container_asks, (5, 1), "--projection-pose-roll", "0:90")
case(shows_what_the_container_asks, (7, 1), "--cropping", "0:10,4,20,8")


def keeps_the_way_it_is_viewed(option, value, output, kind):
    make("plain.mkv", f"{VIDEO} -t 0.2")
    run("mkvmerge", "-o", "in.mkv", option, value, "plain.mkv")
    command("blur", "in.mkv", output)
    assert described(output, "sample_aspect_ratio") == described("in.mkv", "sample_aspect_ratio")
    assert kind in str(described(output, "side_data_list"))
    assert len(pixels(output)) == len(pixels("in.mkv"))
    command("blur", "in.mkv", "out.mov", warnings=["marks of stereo"])


for name in "out.mp4", "out.mkv", "out.webm":
    case(keeps_the_way_it_is_viewed, "--projection-type", "0:1", name, "equirectangular")
    case(keeps_the_way_it_is_viewed, "--stereo-mode", "0:1", name, "side by side")


def gives_an_editing_codec_back(name, options, *warnings):
    make(name, f"{VIDEO} -t 0.12 -s 256x128 {options}")
    copy(name, f"out-{name}", warnings=warnings)
    fields = "codec_name", "profile", "pix_fmt", "field_order"
    assert described(f"out-{name}", *fields)[:3] == described(name, *fields)[:3]
    assert difference(name, f"out-{name}", "yuva444p") < 1


HALF_CLEAR = "-vf format=yuva444p,lut=a=100"
case(gives_an_editing_codec_back, "a.mov", "-c:v prores_ks -profile:v lt")
case(
    gives_an_editing_codec_back, "a.mov", f"{HALF_CLEAR} -c:v prores_ks -profile:v 4444", "12 bits"
)
case(gives_an_editing_codec_back, "a.mov", "-c:v dnxhd -profile:v dnxhr_sq -pix_fmt yuv422p")
case(gives_an_editing_codec_back, "a.mov", "-c:v v210")
case(gives_an_editing_codec_back, "a.mov", "-c:v rawvideo -pix_fmt uyvy422")
case(gives_an_editing_codec_back, "a.mkv", "-c:v rawvideo")
case(gives_an_editing_codec_back, "a.mkv", "-c:v ffv1 -pix_fmt yuv411p")


def takes_a_codec(name, output, expected):
    make("in.mp4", f"{VIDEO} -t 0.12 -s 256x128")
    copy("in.mp4", output, f"--codec={name}")
    assert described(output, "codec_name") == [expected]
    assert difference("in.mp4", output, "yuv420p") < 2


case(takes_a_codec, "h265", "out.mp4", "hevc")
case(takes_a_codec, "vp9", "out.mp4", "vp9")
case(takes_a_codec, "prores", "out.mov", "prores")
case(takes_a_codec, "dnxhr", "out.mov", "dnxhd")
case(takes_a_codec, "ffv1", "out.mkv", "ffv1")
case(takes_a_codec, "uncompressed", "out.mov", "rawvideo")


@case
def keeps_twelve_bits_and_alpha_without_loss():
    make("in.mov", f"{VIDEO} -t 0.12 {HALF_CLEAR} -c:v prores_ks -profile:v 4444")
    copy("in.mov", "out.mkv", "--lossless")
    (stored,) = described("out.mkv", "pix_fmt")
    result = pixels("out.mkv", stored) >> {"yuva444p12le": 0, "yuva444p16le": 4}[stored]
    assert np.array_equal(result, pixels("in.mov", "yuva444p12le"))


@case
def keeps_alpha_in_webm():
    make("in.webm", f"{VIDEO} -t 0.12 {HALF_CLEAR} -pix_fmt yuva420p -cpu-used 8")
    copy("in.webm", "out.webm")
    alpha = ffmpeg(*"-c:v libvpx-vp9 -i out.webm -vf alphaextract -f rawvideo -".split())
    assert set(alpha) == {100}


@case
def keeps_colours_that_only_the_container_names():
    options = "-s 256x128 -c:v dnxhd -profile:v dnxhr_hqx -pix_fmt yuv422p10le"
    make("in.mxf", f"{VIDEO} -t 0.12 {HLG} {options}")
    copy("in.mxf", "out.mp4", warnings=["These tags"])
    assert described("out.mp4", "color_primaries", "color_transfer") == ["bt2020", "arib-std-b67"]


@case
def keeps_the_place_of_chroma():
    make("in.mp4", f"{VIDEO} -t 0.12 {HDR}:chromaloc=2")
    copy("in.mp4", "out.mp4")
    assert described("out.mp4", "chroma_location") == ["topleft"]


@case
def gives_an_odd_size_full_chroma():
    make("in.webm", f"{VIDEO} -t 0.12 -vf scale=15:9 -cpu-used 8")
    copy("in.webm", "out.mp4")
    assert described("out.mp4", "width", "height", "pix_fmt") == [15, 9, "yuv444p"]


def gives_coarse_chroma_the_nearest_form(own, expected):
    make("in.mkv", f"{VIDEO} -t 0.12 -c:v ffv1 -pix_fmt {own}")
    copy("in.mkv", "out.mp4")
    assert described("out.mp4", "pix_fmt") == [expected]


case(gives_coarse_chroma_the_nearest_form, "yuv411p", "yuv422p")
case(gives_coarse_chroma_the_nearest_form, "yuv410p", "yuv420p")


@case
def encodes_narrow_frames_of_ten_bits():
    make("in.mp4", f"{VIDEO} -s 48x32 -pix_fmt yuv420p10le")
    # With these, glibc notices a write past the end of an allocation.
    checks = {"MALLOC_CHECK_": "3", "LD_PRELOAD": "libc_malloc_debug.so.0"}
    is_sanitized = b"__asan_init" in program().read_bytes()
    copy("in.mp4", "out.mp4", env=os.environ | ({} if is_sanitized else checks))
    assert described("out.mp4", "codec_name", "nb_read_frames") == ["hevc", "25"]


@case
def takes_the_deeper_uncompressed_form():
    make("in.mkv", f"{VIDEO} -t 0.12 -pix_fmt yuv422p12le -c:v ffv1")
    copy("in.mkv", "out.mov", "--codec=uncompressed", warnings=["the output has 10"])


@case
def needs_no_more_memory_for_a_longer_file():
    make("one.mkv", f"{VIDEO} {SOUND} -s 640x360 -c:v rawvideo -c:a pcm_s16le")
    peaks = []
    for seconds in 2, 20:
        make("in.mkv", f"-stream_loop {seconds} -i one.mkv -c copy")
        job = subprocess.Popen([program(), *"blur in.mkv out.mkv -q".split()], env=NO_QUARANTINE)
        _, status, usage = os.wait4(job.pid, 0)
        peaks.append(usage.ru_maxrss * 1024)
        assert status == 0
    assert peaks[1] - peaks[0] < Path("in.mkv").stat().st_size / 10, peaks


main()
