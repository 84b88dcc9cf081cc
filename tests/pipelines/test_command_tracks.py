"""gst-cufft keeps a video's sound, subtitles, other tracks and tags."""

import re
import struct
from pathlib import Path

import numpy as np
from harness import Skip, case, main, run
from media import (
    SOUND,
    VIDEO,
    command,
    copy,
    difference,
    ffmpeg,
    frame_times,
    join,
    lag,
    lasting,
    make,
    packets,
    pixels,
    probe,
    refusal,
    shape_of,
    sound,
    streams,
)

WORDS = "1\n00:00:00,200 --> 00:00:00,400\nTom & Zoë\n\n"
WORDS += "2\n00:00:00,600 --> 00:00:00,900\nTwo\nlines\n\n"


def subtitles(path):
    text = ffmpeg("-copyts", "-i", path, *"-map 0:s:0 -f srt -".split()).decode()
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
    before, after = sound(source), sound(output)
    assert abs(lag(before, after) - late).max() < 0.002
    assert abs((len(after) - len(before)) / 48000 - late[0]) < 0.03


case(carries_sound, "in.mov", "-c:a pcm_s24le", "out.mov", "pcm_s24le")
case(carries_sound, "in.mov", "-c:a pcm_s24le", "out.mp4", "aac")
case(carries_sound, "in.mov", "-c:a pcm_f32le", "out.mp4", "aac")
case(carries_sound, "in.mov", "-c:a pcm_f32le", "out.mkv", "pcm_f32le")
case(carries_sound, "in.mov", "-c:a pcm_s24le -ar 96000", "out.mp4", "aac")
case(carries_sound, "in.mov", "-c:a pcm_s24le -ar 192000", "out.mp4", "aac")
case(carries_sound, "in.mov", "-c:a pcm_s24le -ar 96000", "out.mkv", "pcm_s24le")
case(carries_sound, "in.mov", "-c:a adpcm_ima_qt", "out.mkv", "flac")
case(carries_sound, "in.mp4", "-c:a alac", "out.mkv", "alac")
case(carries_sound, "in.mkv", "-c:a flac", "out.mp4", "flac")
case(carries_sound, "in.mkv", "-c:a alac", "out.mp4", "alac")
case(carries_sound, "in.mkv", "-c:a libopus", "out.mp4", "opus")
case(carries_sound, "in.mkv", "-c:a libopus", "out.mov", "aac")
case(carries_sound, "in.ts", "-c:v libx264 -c:a dca -strict -2 -ac 2", "out.mp4", "dts")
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
case(keeps_each_channel, "pcm_s16le", "5.1(side)", "out.mp4")
case(keeps_each_channel, "aac", "5.1", "out.webm")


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


@case
def keeps_eight_channels_and_names_a_mix_of_more():
    make("in.mov", f"{VIDEO} {SOUND} -map 0 -map 1 -map 1 -ac:1 8 -ac:2 16 -c:a pcm_s16le")
    copy("in.mov", "out.mp4", warnings=["Track 2", "Track 3", "16 channels of sound are mixed"])
    assert [track["channels"] for track in streams("out.mp4", "audio")] == [8, 8]
    assert abs(lag(sound("in.mov"), sound("out.mp4"))) < 0.001


@case
def converts_sound_without_loss():
    make("in.mov", f"{VIDEO} {SOUND} -ar 96000 -c:a pcm_s24le")
    copy("in.mov", "out.mp4", "--lossless", warnings=["converted to ALAC"])
    assert np.array_equal(sound("out.mp4"), sound("in.mov"))


def keeps_laced_sound_even(codec):
    make("plain.mkv", f"{lasting(2)} -c:a {codec}")
    run("mkvmerge", "-o", "in.mkv", "plain.mkv")
    copy("in.mkv", "out.mkv")
    assert packets("out.mkv", "a:0") == packets("in.mkv", "a:0")
    assert abs(len(sound("out.mkv")) / 48000 - 2) < 0.03
    assert abs(lag(sound("in.mkv"), sound("out.mkv"))) < 0.002


case(keeps_laced_sound_even, "libopus")
case(keeps_laced_sound_even, "libvorbis")


@case
def reads_iso_pcm():
    make("in.mov", f"{VIDEO} {SOUND} -c:a pcm_s16be")
    # The box for the channels has room for the one that ISO's PCM needs.
    data = b"ipcm".join(Path("in.mov").read_bytes().rsplit(b"twos", 1))
    at = data.rindex(b"chan")
    Path("in.mp4").write_bytes(data[:at] + b"pcmC" + bytes([0, 0, 0, 0, 0, 16]) + data[at + 10 :])
    copy("in.mp4", "out.mkv")
    assert np.array_equal(sound("out.mkv"), sound("in.mov"))


def keeps_joined_recordings_in_step(second, output, *warnings):
    """Each piece flashes and beeps at 0.4 s."""
    piece = "-f lavfi -i color=s=96x64:d=1,drawbox=t=fill:c=white:enable=eq(n\\,10) -f lavfi"
    piece += " -i aevalsrc=sin(4000*t)*between(t\\,0.4\\,0.5):d=1:s=48000 -c:v libx264"
    join("in.ts", f"{piece} -ac 2 {second.split(',')[0]}", f"{piece} {second.replace(',', '')}")
    copy("in.ts", output, warnings=warnings)
    flashes = frame_times(output)[pixels(output, "gray").reshape(50, -1).mean(axis=1) > 128]
    (loud,) = np.nonzero(abs(sound(output)) > 0.2)
    beeps = loud[np.diff(loud, prepend=-48000) > 4800] / 48000
    assert len(beeps) == 2 and abs(beeps - flashes).max() < 0.015, (beeps, flashes)


case(keeps_joined_recordings_in_step, "-c:a aac, -ac 2", "out.mp4")
case(keeps_joined_recordings_in_step, "-c:a aac, -ac 2 -output_ts_offset 500", "out.webm", "Opus")

case(keeps_joined_recordings_in_step, "-c:a ac3, -ac 6 -output_ts_offset 1.03", "out.webm", "Opus")
case(keeps_joined_recordings_in_step, "-c:a aac, -ac 6 -output_ts_offset 1.03", "out.mp4", "AAC")


@case
def counts_frames_once_though_it_starts_again():
    piece = f"{VIDEO} {SOUND} -c:v libx264 -c:a aac"
    join("in.ts", f"{piece} -ac 2", f"{piece} -ac 6 -output_ts_offset 1.03")
    assert "Filtered 50 frames" in command("blur", "in.ts", "out.mp4", warnings=["AAC"])


@case
def copies_sound_that_may_change_its_channels():
    piece = f"{VIDEO} {SOUND} -c:v libx264 -c:a ac3"
    join("in.ts", f"{piece} -ac 2", f"{piece} -ac 6 -output_ts_offset 1.03")
    copy("in.ts", "out.mp4")
    assert packets("out.mp4", "a:0") == packets("in.ts", "a:0")


@case
def copies_many_tracks():
    make("one.mkv", f"{VIDEO} {SOUND} -c:a aac")
    make("in.mkv", f"-i one.mkv -map 0:v {'-map 0:a ' * 40} -c copy")
    copy("in.mkv", "out.mkv")
    assert len(streams("out.mkv", "audio")) == 40
    assert packets("out.mkv", "a:39") == packets("in.mkv", "a:39")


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
    assert after == before and after["subtitles"] == WORDS, (before, after)


MP4 = "-c:a aac -c:s mov_text"
case(keeps_annotations, "in.mp4", MP4, "out.mp4")
case(keeps_annotations, "in.mp4", MP4, "out.mkv")
case(keeps_annotations, "in.mkv", "-c:s srt", "out.mkv")
case(keeps_annotations, "in.mkv", "-c:s ass", "out.mkv")
case(keeps_annotations, "in.mkv", "-c:s srt", "out.mov")
case(keeps_annotations, "in.mkv", "-c:s ass", "out.mov", "styles")
case(keeps_annotations, "in.mkv", "-c:s webvtt", "out.mp4", "Track 2", "Track 3")
case(keeps_annotations, "in.mp4", MP4, "out.webm", "Track 2", "Track 3")


def make_dubbed(path, names, options=""):
    tracks = (f"-map 1 -metadata:s:a:{n} language={name}" for n, name in enumerate(names))
    make(path, f"{VIDEO} {SOUND} -map 0 {' '.join(tracks)} -c:a aac {options}")


def languages(path):
    return [track["tags"].get("language") for track in streams(path, "audio")]


@case
def keeps_any_language_in_a_mov():
    names = ["fre", "fra", "deu", "ger", "swe", "cym", "fil", "yue", "mul"]
    make_dubbed("in.mkv", names, "-timecode 01:00:00:00")
    copy("in.mkv", "out.mov")
    assert languages("out.mov") == names


@case
def keeps_a_language_after_an_empty_track():
    line = f"{lasting(2)} -itsoffset 1 {SOUND} -map 0 -map 2 -map 1 -c:a aac"
    make("in.mkv", f"{line} -metadata:s:a:0 language=yue -metadata:s:a:1 language=fil")
    copy("in.mkv", "out.mov", "--duration=0.5")
    assert languages("out.mov") == ["fil"]


def names_the_macintosh_s_languages(output):
    make_dubbed("in.mov", ["sve", "iri"])
    copy("in.mov", output)
    assert languages(output) == ["swe", "gle"]


case(names_the_macintosh_s_languages, "out.mkv")
case(names_the_macintosh_s_languages, "out.mov")


@case
def keeps_the_title_of_an_mp4_s_track():
    make("in.mp4", f"{VIDEO} {SOUND} -metadata:s:a title=Commentary")
    if "name" not in streams("in.mp4", "audio")[0]["tags"]:
        raise Skip("this FFmpeg does not read it")
    copy("in.mp4", "out.mp4")
    copy("in.mp4", "out.mkv")
    assert streams("out.mp4", "audio")[0]["tags"]["name"] == "Commentary"
    assert streams("out.mkv", "audio")[0]["tags"]["title"] == "Commentary"


def keeps_which_track_plays(source, options, output):
    make_annotated(
        source, f"{options} -disposition:a:0 0 -disposition:a:1 default -map_chapters -1"
    )
    copy(source, output)
    assert [track["disposition"]["default"] for track in streams(output, "audio")] == [0, 1]


case(keeps_which_track_plays, "in.mp4", MP4, "out.mkv")
case(keeps_which_track_plays, "in.mkv", "-c:s srt", "out.mov")


def keeps_the_time_code(source, rate, code, start, expected):
    make(source, f"{VIDEO} -r {rate} -timecode {code}")
    copy(source, "out.mp4", f"--start={start}")
    assert streams("out.mp4", "video")[0]["tags"]["timecode"] == expected


case(keeps_the_time_code, "in.mp4", 25, "01:02:03:04", 0, "01:02:03:04")
case(keeps_the_time_code, "in.mov", "30000/1001", "10:11:12;13", 0, "10:11:12;13")
case(keeps_the_time_code, "in.mov", "24000/1001", "23:00:00:23", 0, "23:00:00:23")
case(keeps_the_time_code, "in.mkv", 25, "01:02:03:04", 0.4, "01:02:03:14")


@case
def cuts_subtitles_and_chapters_with_the_part():
    make_annotated("in.mkv", "-c:s srt -disposition:s forced")
    copy("in.mkv", "out.mkv", "--start=0.32", "--duration=0.4")
    found = annotations("out.mkv")
    assert found["chapters"] == [("0.000000", "One"), ("0.180000", "Part two")]
    assert re.findall(r"00,(\d+)", found["subtitles"]) == ["000", "080", "280", "400"]
    assert streams("out.mkv", "subtitle")[0]["disposition"]["forced"]


def keeps_a_subtitle_from_long_before_the_start(source, options):
    Path("words.srt").write_text("1\n00:00:01,000 --> 00:00:25,000\nSign\n\n")
    make(source, f"{lasting(30, VIDEO)} -i words.srt -r 2 -g 4 {options}")
    copy(source, "out.mkv", "--start=24")
    assert subtitles("out.mkv") == "1\n00:00:00,000 --> 00:00:01,000\nSign\n\n"


case(keeps_a_subtitle_from_long_before_the_start, "in.mkv", "-c:s srt")
case(keeps_a_subtitle_from_long_before_the_start, "in.mp4", "-c:s mov_text")


def blu_ray_subtitle(*spans):
    """A white square at the top left, for each pair of seconds."""
    square = "0000 00c0 00002c 0008 0008" + "0088 01 0000" * 8
    shown = [(0x16, "0060 0040 10 0000 80 0000 01 0000 0000 0000 0000"), (0x14, "0000 01eb8080ff")]
    sets = (
        [*shown, (0x15, square), (0x80, "")],
        [(0x16, "0060 0040 10 0001 00 0000 00"), (0x80, "")],
    )
    return b"".join(
        struct.pack(">2sIIBH", b"PG", 90000 * time, 0, kind, len(body)) + body
        for span in spans
        for time, segments in zip(span, sets, strict=True)
        for kind, body in ((kind, bytes.fromhex(text)) for kind, text in segments)
    )


def keeps_a_blu_ray_subtitle_that_shows(start, expected):
    Path("in.sup").write_bytes(blu_ray_subtitle((1, 3), (6, 27)))
    make("plain.mkv", "-f lavfi -i color=s=96x64:r=2:d=28")
    run("mkvmerge", "-o", "in.mkv", "plain.mkv", "in.sup")
    copy("in.mkv", "out.mkv", f"--start={start}")
    changes = probe("out.mkv", "-select_streams", "s", "-show_frames")["frames"]
    assert [(float(item["pts_time"]), item["num_rects"]) for item in changes] == expected


case(keeps_a_blu_ray_subtitle_that_shows, 2, [(0, 1), (1, 0), (4, 1), (25, 0)])
case(keeps_a_blu_ray_subtitle_that_shows, 4, [(0, 1), (0, 0), (2, 1), (23, 0)])
case(keeps_a_blu_ray_subtitle_that_shows, 25, [(0, 1), (2, 0)])


def keeps_markers(output, start, expected):
    marker = "[CHAPTER]\nTIMEBASE=1/10\nSTART={0}\nEND={0}\ntitle=At {0}\n"
    Path("tags.txt").write_text(";FFMETADATA1\n" + "".join(map(marker.format, (0, 4, 6))))
    make("in.mkv", f"{VIDEO} -i tags.txt")
    copy("in.mkv", output, f"--start={start}", "--duration=0.6")
    found = probe(output, "-show_chapters")["chapters"]
    assert {item["tags"]["title"]: float(item["start_time"]) for item in found} == expected


case(keeps_markers, "out.mp4", 0, {"At 0": 0, "At 4": 0.4})
case(keeps_markers, "out.mkv", 0.4, {"At 4": 0, "At 6": 0.2})


def keeps_the_place(source, tag, output):
    make(source, f"{VIDEO} -t 0.2 -metadata {tag}=+48.5000+002.2500/ -movflags use_metadata_tags")
    copy(source, output)
    tags = {
        key.lower(): value for key, value in probe(output, "-show_format")["format"]["tags"].items()
    }
    assert tags["location"] == tags[tag.lower()] == "+48.5000+002.2500/"


case(keeps_the_place, "in.mkv", "location", "out.mp4")
case(keeps_the_place, "in.mp4", "location", "out.mkv")
case(keeps_the_place, "in.mov", "com.apple.quicktime.location.ISO6709", "out.mov")


def keeps_a_cover(output, start):
    make("cover.png", f"{VIDEO} -frames:v 1")
    line = f"{lasting(start + 1, VIDEO)} -i cover.png -map 0 -map 1 -c:v:1 copy"
    make("in.mp4", f"{line} -disposition:v:1 attached_pic")
    copy("in.mp4", output, f"--start={start}")
    assert streams(output, "video")[1]["disposition"]["attached_pic"]
    assert packets(output, "v:1") == packets("cover.png", "v:0")


case(keeps_a_cover, "out.mp4", 0)
case(keeps_a_cover, "out.mp4", 12)
case(keeps_a_cover, "out.mkv", 0)


@case
def keeps_fonts_or_names_them():
    Path("font.ttf").write_text("the shapes of letters")
    make("in.mkv", f"{VIDEO} -t 0.2 -attach font.ttf -metadata:s:t mimetype=font/ttf")
    copy("in.mkv", "out.mkv")
    assert streams("out.mkv", "attachment")[0]["tags"]["filename"] == "font.ttf"
    assert b"the shapes of letters" in Path("out.mkv").read_bytes()
    copy("in.mkv", "out.mp4", warnings=["Track 2"])


@case
def keeps_a_camera_s_data_or_names_it():
    make("in.mp4", f"{VIDEO} -timecode 01:00:00:00")
    Path("in.mp4").write_bytes(Path("in.mp4").read_bytes().replace(b"tmcd", b"gpmd"))
    copy("in.mp4", "out.mp4")
    assert packets("out.mp4", "d:0") == packets("in.mp4", "d:0") != []
    copy("in.mp4", "out.mkv", warnings=["Track 2 (gpmd) is not kept"])


@case
def copies_a_second_video_or_refuses_to_lose_it():
    make("in.mp4", f"{VIDEO} -map 0 -map 0")
    copy("in.mp4", "out.mp4", warnings=["copied unfiltered"])
    assert packets("out.mp4", "v:1") == packets("in.mp4", "v:1")
    assert re.search("Track 2.*--drop", refusal("blur", "in.mp4", "out.webm"))
    copy("in.mp4", "out.webm", "--drop", warnings=["Track 2"])
    assert shape_of("out.webm") == (25, 64, 96)


def checksums(path, track):
    line = f"-map 0:v:{track} -fps_mode passthrough -f framemd5 -"
    return re.findall(rb" (\w{32})$", ffmpeg("-i", path, *line.split()), re.MULTILINE)


def keeps_the_tag_of_a_second_video(source, options, output, tag):
    make(source, f"{VIDEO} -t 0.2 -map 0 -map 0 {options}")
    copy(source, output, warnings=["copied unfiltered"])
    assert tag.encode() in Path(output).read_bytes()
    assert checksums(output, 1) == checksums(source, 1)


HEVC = "-c:v:1 libx265 -x265-params log-level=none -tag:v:1"
case(keeps_the_tag_of_a_second_video, "in.mp4", f"{HEVC} hvc1", "out.mp4", "hvc1")
case(keeps_the_tag_of_a_second_video, "in.mp4", f"{HEVC} hev1", "out.mov", "hev1")
case(keeps_the_tag_of_a_second_video, "in.mov", "-c:v:1 prores_ks -profile:v:1 4", "a.mov", "ap4h")
case(keeps_the_tag_of_a_second_video, "in.mov", "-c:v:1 prores_ks -profile:v:1 4", "a.mkv", "ap4h")
case(keeps_the_tag_of_a_second_video, "in.mkv", "-c:v:1 rawvideo", "out.mkv", "I420")
case(keeps_the_tag_of_a_second_video, "in.avi", "-c:v mpeg4", "out.mp4", "mp4v")


def make_two_videos(path):
    """The second has five frames a second, a key frame in every ten, and B-frames in threes."""
    Path("words.srt").write_text("1\n00:00:00,200 --> 00:00:03,900\nLong\n\n", encoding="utf-8")
    line = f"{lasting(4)} -i words.srt -map 0 -map 0 -map 1 -map 2 -filter:v:1 fps=5 -g 10"
    make(path, f"{line} -x264-params b-adapt=0:scenecut=0 -c:s mov_text -c:a alac")


def ends_every_track_with_the_part(output, start, duration, frames, *warnings):
    make_two_videos("in.mp4")
    part = f"--start={start}", f"--duration={duration}"
    copy("in.mp4", output, *part, warnings=["copied unfiltered", *warnings])
    assert abs(float(probe(output, "-show_format")["format"]["duration"]) - duration) < 0.002
    assert checksums(output, 1) == checksums("in.mp4", 1)[frames]


case(ends_every_track_with_the_part, "out.mp4", 0, 1.2, slice(0, 5), "loses some frames")
case(ends_every_track_with_the_part, "out.mkv", 0, 0.88, slice(0, 5))
case(ends_every_track_with_the_part, "out.mov", 2, 1, slice(10, 15))
case(ends_every_track_with_the_part, "out.mkv", 1, 2, slice(10, 15), "loses some frames")


@case
def keeps_the_start_of_a_trimmed_second_video_or_names_it():
    make_two_videos("long.mp4")
    make("in.mp4", "-ss 0.8 -i long.mp4 -map 0:v -c copy")
    copy("in.mp4", "out.mp4", warnings=["copied unfiltered"])
    assert checksums("out.mp4", 1) == checksums("long.mp4", 1)[4:]
    copy("in.mp4", "out.mkv", warnings=["copied unfiltered", "loses some frames"])


def plays_the_filtered_video_by_default(output):
    make("in.mkv", f"{VIDEO} -map 0 -map 0 -s:v:1 192x128 -disposition:v:1 default")
    copy("in.mkv", output, warnings=["copied unfiltered"])
    assert [track["disposition"]["default"] for track in streams(output, "video")] == [1, 0]


case(plays_the_filtered_video_by_default, "out.mp4")
case(plays_the_filtered_video_by_default, "out.mkv")


@case
def refuses_to_lose_sound_that_it_cannot_decode():
    make("in.mkv", f"{VIDEO} {SOUND} -c:a flac")
    Path("in.mkv").write_bytes(Path("in.mkv").read_bytes().replace(b"A_FLAC", b"A_WHAT"))
    assert re.search("Track 2.*no decoder.*--drop", refusal("blur", "in.mkv", "out.mp4"))
    copy("in.mkv", "out.mp4", "--drop", warnings=["Track 2"])


# redact keeps only what it knows to be harmless.


def redacts_all_but(keep, *warnings):
    make_annotated("in.mp4", f"{MP4} -map 0 -metadata location=+48.5000+002.2500/")
    command("redact", "in.mp4", "out.mkv", "8 8 32 32", *keep, warnings=["Track 5", *warnings])
    report, data = probe("out.mkv", "-show_streams"), Path("out.mkv").read_bytes()
    kinds = [stream["codec_type"] for stream in report["streams"]]
    assert kinds == ["video", "audio", "audio"] + ["subtitle"] * ("subtitles" not in warnings)
    assert (b"+48.5" in data) == (b"film" in data) == ("tags" not in warnings)
    assert (b"Part two" in data) == ("chapters" not in warnings)
    assert report["streams"][2]["tags"]["language"] == "fin"


case(redacts_all_but, [], "tags", "subtitles", "chapters")
case(redacts_all_but, ["--keep=subtitles"], "tags", "chapters")
case(redacts_all_but, ["--keep=tags,chapters"], "subtitles")


def redacts_what_is_inside_the_sound(name, options, *warnings):
    make(name, f"{SOUND} {options} -metadata title=SECRET")
    make("plain.mkv", VIDEO)
    run("mkvmerge", "-o", "in.mkv", "plain.mkv", "--no-global-tags", "--no-track-tags", name)
    assert b"SECRET" in Path("in.mkv").read_bytes()
    command("redact", "in.mkv", "out.mkv", "8 8 32 32", warnings=["tags", *warnings])
    assert b"SECRET" not in Path("out.mkv").read_bytes() and len(sound("out.mkv")) > 47000


case(redacts_what_is_inside_the_sound, "in.flac", "")
case(redacts_what_is_inside_the_sound, "in.ogg", "-c:a libvorbis", "converted to FLAC")

main()
