"""gst-cufft changes a video's pictures and nothing else."""

import re
import struct
from fractions import Fraction
from pathlib import Path

import numpy as np
from harness import attempt, case, main
from media import (
    IDENTITY,
    PQ,
    SOUND,
    VIDEO,
    command,
    difference,
    ffmpeg,
    frame_times,
    lag,
    make,
    packets,
    pixels,
    probe,
    program,
    shape_of,
    sound,
    streams,
    without_plugins,
)

MASTERING = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
HDR = f"{PQ} -c:v libx265 -x265-params log-level=none:max-cll=1000,400:master-display={MASTERING}"
WORDS = "1\n00:00:00,200 --> 00:00:00,400\nTom & Zoë\n\n"
WORDS += "2\n00:00:00,600 --> 00:00:00,900\nTwo\nlines\n\n"
COLOURS = "pix_fmt", "color_range", "color_space", "color_transfer", "color_primaries"


def copy(source, output, *arguments, **options):
    command("blur", source, output, IDENTITY, *arguments, **options)


def described(path, *fields):
    video = streams(path, "video")[0]
    return [video.get(field) for field in fields]


def subtitles(path):
    text = ffmpeg("-i", path, *"-map 0:s:0 -f srt -".split()).decode()
    return re.sub(r"\r|</?font.*?>", "", text)


def copies_sound_exactly(output):
    make("in.mp4", f"{VIDEO} {SOUND}")
    copy("in.mp4", output)
    assert packets(output, "a:0") == packets("in.mp4", "a:0")
    assert np.array_equal(sound(output), sound("in.mp4"))
    assert streams(output, "audio")[0]["duration"] == "1.000000"


case(copies_sound_exactly, "out.mp4")
case(copies_sound_exactly, "out.mov")


def keeps_a_trimmed_video_whole(output, *warnings):
    make("long.mp4", f"{VIDEO} {SOUND} -g 100".replace("duration=1", "duration=3"))
    make("in.mp4", "-ss 1.72 -i long.mp4 -c copy")
    copy("in.mp4", output, warnings=warnings)
    before, after = sound("in.mp4"), sound(output)
    assert abs(len(after) - len(before)) < 0.03 * 48000 < 1.2 * 48000 < len(after)
    assert abs(lag(before, after)) < 0.012
    assert difference("in.mp4", output) < 4


case(keeps_a_trimmed_video_whole, "out.mp4")
case(keeps_a_trimmed_video_whole, "out.mkv")
case(keeps_a_trimmed_video_whole, "out.webm", "converted to Opus")


def carries_sound(source, codecs, output, expected):
    make(source, f"{VIDEO} {SOUND} {codecs}")
    converted = expected != streams(source, "audio")[0]["codec_name"]
    copy(source, output, warnings=["is converted to"] * converted)
    assert streams(output, "audio")[0]["codec_name"] == expected
    late = frame_times(output) - frame_times(source)
    assert abs(lag(sound(source), sound(output)) - late).max() < 0.012


case(carries_sound, "in.mov", "-c:a pcm_s24le", "out.mov", "pcm_s24le")
case(carries_sound, "in.mov", "-c:a pcm_s24le", "out.mp4", "aac")
case(carries_sound, "in.mov", "-c:a pcm_f32le", "out.mp4", "aac")
case(carries_sound, "in.mov", "-c:a pcm_f32le", "out.mkv", "pcm_f32le")
case(carries_sound, "in.mp4", "-c:a alac", "out.mkv", "flac")
case(carries_sound, "in.mkv", "-c:a flac", "out.mkv", "flac")
case(carries_sound, "in.mkv", "-c:a libvorbis", "out.webm", "vorbis")
case(carries_sound, "in.webm", "-cpu-used 8", "out.webm", "opus")
case(carries_sound, "in.webm", "-cpu-used 8", "out.mp4", "opus")
case(carries_sound, "in.ts", "-c:v libx264 -c:a aac", "out.mp4", "aac")
case(carries_sound, "in.ts", "-c:v mpeg2video -c:a ac3", "out.mkv", "ac3")
case(carries_sound, "in.avi", "-c:v mpeg4 -c:a libmp3lame", "out.mkv", "mp3")


def keeps_each_channel(codec, layout, output):
    """Each has a pitch of its own. The fourth is for bass, which encoders treat apart."""
    pitches = [300, 500, 700, 60, 1100, 1300]
    tones = "|".join(f"sin({pitch}*2*PI*t)/4" for pitch in pitches)
    make("in.mkv", f"{VIDEO} -f lavfi -i aevalsrc={tones}:c={layout}:d=1:s=48000 -c:a {codec}")
    copy("in.mkv", output, warnings=["is converted to"])
    line = "-map 0:a -af apad=whole_len=48000 -f f32le -"
    samples = np.frombuffer(ffmpeg("-i", output, *line.split()), np.float32).reshape(-1, 6)
    assert list(abs(np.fft.rfft(samples[:48000], axis=0)).argmax(axis=0)) == pitches


case(keeps_each_channel, "eac3", "5.1(side)", "out.webm")
case(keeps_each_channel, "eac3", "5.1(side)", "out.mp4")
case(keeps_each_channel, "aac", "5.1", "out.webm")


@case
def names_channels_that_are_mixed_down():
    make("in.mkv", f"{VIDEO} {SOUND} -ac 8 -c:a flac")
    warnings = attempt(program(), "blur", "in.mkv", "out.mp4").stderr
    # How many channels the encoder takes depends on its version.
    kept = streams("out.mp4", "audio")[0]["channels"]
    assert kept >= 6 and (f"8 channels of sound are mixed down to {kept}" in warnings) == (kept < 8)
    assert abs(lag(sound("in.mkv"), sound("out.mp4"))) < 0.012


@case
def keeps_sound_that_starts_late():
    make("in.mp4", f"{VIDEO} -itsoffset 0.5 {SOUND}")
    copy("in.mp4", "out.mp4")
    assert abs(lag(sound("in.mp4"), sound("out.mp4"))) < 0.001


@case
def reads_sound_that_is_stored_far_from_its_pictures():
    line = f"{VIDEO} {SOUND} -r 2 -c:a pcm_s16le -chunk_duration 100000000 -preset ultrafast"
    make("in.mov", line.replace("duration=1", "duration=40"))
    copy("in.mov", "out.mov")
    assert np.array_equal(sound("out.mov"), sound("in.mov"))


def keeps_the_colours(options, output, *warnings):
    make("in.mp4", f"{VIDEO} -t 0.2 {options}")
    copy("in.mp4", output, "--quality=best", warnings=warnings)
    before, after = described("in.mp4", *COLOURS), described(output, *COLOURS)
    if output.endswith(".webm"):
        before[0] = before[0].replace("yuvj", "yuv")
    assert before == after
    assert difference("in.mp4", output) < 2


for name in "out.mp4", "out.mkv", "out.webm":
    case(keeps_the_colours, "-pix_fmt yuvj420p -color_range pc", name)
    case(keeps_the_colours, PQ, name)
case(keeps_the_colours, "-pix_fmt yuv420p -s 1280x720", "out.mp4")
case(keeps_the_colours, "-colorspace bt709 -color_trc bt709 -color_primaries bt709", "out.mp4")
case(keeps_the_colours, "-pix_fmt yuv422p -colorspace smpte170m -color_range tv", "out.mov")
case(keeps_the_colours, PQ.replace("smpte2084", "arib-std-b67"), "out.mov")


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
    # matroskademux rounds the primaries down to their last digit.
    assert np.allclose(hdr_metadata("back.mp4"), hdr_metadata("in.mp4"), rtol=0, atol=3e-5)


case(keeps_hdr_metadata_in_the_container, "out.webm")
case(keeps_hdr_metadata_in_the_container, "out.mkv", "--lossless")


@case
def keeps_hdr_without_x265():
    make("in.mp4", f"{VIDEO} -t 0.2 {HDR}")
    copy("in.mp4", "out.mp4", env=without_plugins(), warnings=["x264enc stands in for x265enc"])
    assert described("out.mp4", *COLOURS) == described("in.mp4", *COLOURS)
    assert b"cll=1000,400" in Path("out.mp4").read_bytes()


def is_lossless(pixel_format, output):
    make("in.mkv", f"{VIDEO} -t 0.2 -pix_fmt {pixel_format} -c:v ffv1")
    copy("in.mkv", output, "--lossless")
    assert difference("in.mkv", output, pixel_format) == 0


for name in "out.mp4", "out.mov", "out.mkv", "out.webm":
    case(is_lossless, "yuv420p", name)
case(is_lossless, "yuv422p10le", "out.mp4")
case(is_lossless, "yuv444p12le", "out.mp4")
case(is_lossless, "bgra", "out.mkv")
case(is_lossless, "gray16le", "out.mkv")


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
    make(source, f"{VIDEO} -t 2 -vf setpts=(N+N*N/7)/25/TB -vsync vfr {options}")
    command(effect, source, output)
    assert np.allclose(frame_times(output), frame_times(source), atol=0.0006)


case(keeps_each_frame_s_time, "blur", "in.mp4", "", "out.mp4")
case(keeps_each_frame_s_time, "blur", "in.mp4", PQ, "out.mkv")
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
    make("in.mp4", f"{VIDEO} -t 0.2 -flags +ildct -top {top_first}")
    copy("in.mp4", "out.mp4")
    frames = probe("out.mp4", "-show_frames")["frames"]
    assert {(item["interlaced_frame"], item["top_field_first"]) for item in frames} == {
        (1, top_first)
    }


case(keeps_the_order_of_fields, 0)
case(keeps_the_order_of_fields, 1)


def turns_a_video_upright(*matrix):
    make("in.mp4", f"{VIDEO} -t 0.2 -pix_fmt yuv420p10le")
    data = bytearray(Path("in.mp4").read_bytes())
    a, b, c, d = (65536 * value for value in matrix)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    Path("in.mp4").write_bytes(data)
    copy("in.mp4", "out.mkv", "--lossless")
    assert difference("in.mp4", "out.mkv", "yuv420p10le") == 0


for signs in (0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1), (-1, 0, 0, 1), (0, 1, 1, 0):
    case(turns_a_video_upright, *signs)


def make_annotated(path, options=""):
    Path("words.srt").write_text(WORDS, encoding="utf-8")
    chapter = "[CHAPTER]\nTIMEBASE=1/10\nSTART={}\nEND={}\ntitle={}\n"
    chapters = chapter.format(0, 5, "One") + chapter.format(5, 10, "Part two")
    Path("tags.txt").write_text(f';FFMETADATA1\ntitle=Zoë\'s "film"\n{chapters}', encoding="utf-8")
    line = f"{VIDEO} {SOUND} -i words.srt -i tags.txt -map 0 -map 1 -map 1 -map 2 -map_metadata 3"
    line += " -metadata creation_time=2020-01-02T03:04:05Z -metadata:s:a:1 language=fin"
    make(path, f"{line} -metadata:s:s language=ita -c:a pcm_s16le {options}")


def annotations(path):
    report = probe(path, "-show_format", "-show_chapters")
    tags = {key.lower(): value for key, value in report["format"]["tags"].items()}
    tracks = streams(path, "audio") + streams(path, "subtitle")
    return {
        "title": tags["title"],
        "date": tags["creation_time"],
        "languages": [track.get("tags", {}).get("language", "und") for track in tracks],
        "subtitles": subtitles(path),
        "chapters": [(item["start_time"], item["tags"]["title"]) for item in report["chapters"]],
    }


def keeps_annotations(source, options, output, *warnings):
    make_annotated(source, options)
    copy(source, output, warnings=warnings)
    before, after = annotations(source), annotations(output)
    if "chapters" in warnings:
        before["chapters"] = []
    assert after == before and after["subtitles"] == WORDS, (before, after)


MP4 = "-c:a aac -c:s mov_text"
case(keeps_annotations, "in.mp4", MP4, "out.mp4")
case(keeps_annotations, "in.mp4", MP4, "out.mkv", "chapters", "play by default")
case(keeps_annotations, "in.mkv", "-c:s srt", "out.mkv", "play by default")
case(keeps_annotations, "in.mkv", "-c:s ass", "out.mkv", "play by default")
case(keeps_annotations, "in.mkv", "-c:s srt", "out.mov", "chapters")
case(keeps_annotations, "in.mkv", "-c:s ass", "out.mov", "chapters", "styles")


def keeps_which_track_plays(source, options):
    make_annotated(
        source, f"{options} -disposition:a:0 0 -disposition:a:1 default -map_chapters -1"
    )
    copy(source, "out.mov")
    assert [track["disposition"]["default"] for track in streams("out.mov", "audio")] == [0, 1]


case(keeps_which_track_plays, "in.mp4", MP4)
case(keeps_which_track_plays, "in.mkv", "-c:s srt")


def keeps_the_time_code(source, rate, code, start, expected):
    make(source, f"{VIDEO} -r {rate} -timecode {code}")
    copy(source, "out.mp4", f"--start={start}")
    assert streams("out.mp4", "video")[0]["tags"]["timecode"] == expected


case(keeps_the_time_code, "in.mp4", 25, "01:02:03:04", 0, "01:02:03:04")
case(keeps_the_time_code, "in.mov", "30000/1001", "10:11:12;13", 0, "10:11:12;13")
case(keeps_the_time_code, "in.mov", "24000/1001", "23:00:00:23", 0, "23:00:00:23")
case(keeps_the_time_code, "in.mkv", 25, "01:02:03:04", 0.4, "01:02:03:14")


@case
def names_what_webm_cannot_hold():
    make_annotated("in.mp4", f"{MP4} -timecode 01:00:00:00")
    losses = "Track 2 (MPEG-4 AAC) is converted", "Track 3", "Track 4", "01:00:00:00", "chapters"
    copy("in.mp4", "out.webm", warnings=[*losses, "play by default"])


@case
def names_a_track_that_it_cannot_read():
    make("in.mp4", f"{VIDEO} -timecode 01:00:00:00")
    Path("in.mp4").write_bytes(Path("in.mp4").read_bytes().replace(b"tmcd", b"gpmd"))
    copy("in.mp4", "out.mp4", warnings=["'gpmd' data is not kept"])


@case
def names_lost_transparency_and_depth():
    make("in.png", f"{VIDEO} -frames:v 1 -vf format=rgba64le,colorchannelmixer=aa=0.5")
    copy("in.png", "out.mp4", warnings=["Transparency", "16 bits"])


@case
def copies_a_second_video_unless_it_redacts():
    make("in.mp4", f"{VIDEO} -map 0 -map 0")
    copy("in.mp4", "out.mp4", warnings=["copied unfiltered"])
    assert packets("out.mp4", "v:1") == packets("in.mp4", "v:1")
    command("redact", "in.mp4", "out.mp4", "8 8 32 32", warnings=["Track 2"])
    assert len(streams("out.mp4", "video")) == 1


def takes_a_part(source, codecs):
    make(source, f"{VIDEO} {SOUND} -g 20 {codecs}".replace("duration=1", "duration=4"))
    copy(source, "out.mp4", "--start=0:02.2", "--duration=0.6", "--quality=best")
    frames, part = (pixels(path).reshape(-1, 96 * 64 * 3) for path in (source, "out.mp4"))
    numbers = [abs(frames - frame).sum(axis=1).argmin() for frame in part]
    # The file's clock may start with its sound, a little before the first frame.
    assert numbers in (list(range(55, 70)), list(range(54, 70))), numbers
    if not source.endswith(".gif"):
        skipped = frame_times(source)[69] - frame_times("out.mp4")[-1]
        assert abs(lag(sound(source), sound("out.mp4")) + skipped) < 0.003


case(takes_a_part, "in.mp4", "")
case(takes_a_part, "in.mkv", "-c:a aac")
case(takes_a_part, "in.ts", "-c:v libx264 -c:a aac")
case(takes_a_part, "in.gif", "")


@case
def takes_the_same_part_each_time():
    """The sound starts before the pictures, and is stored after the first of them."""
    make("in.mkv", f"{VIDEO} {SOUND} -g 10 -c:a aac")
    results = set()
    for _ in range(12):
        copy("in.mkv", "out.mp4", "--start=0.6")
        results.add(Path("out.mp4").read_bytes())
    assert len(results) == 1
    lengths = probe("out.mp4", *"-select_streams a -show_entries packet=duration".split())
    assert lengths["packets"][-1]["duration"] >= 1000, "the last packet of 1024 samples was cut"


@case
def scales_frames_whose_size_changes():
    make("a.h264", f"{VIDEO} -t 0.2")
    make("b.h264", f"{VIDEO} -t 0.2 -s 144x96")
    Path("in.h264").write_bytes(Path("a.h264").read_bytes() + Path("b.h264").read_bytes())
    copy("in.h264", "out.mp4", warnings=["144x96 are scaled"])
    assert shape_of("out.mp4") == (10, 64, 96)


main()
