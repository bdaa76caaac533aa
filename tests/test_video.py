import wave
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc
from PIL import ExifTags, Image

from hoofprint.core.errors import HoofprintError
from hoofprint.core.video import open_video, write_video

RED, COUNT = (200, 40, 30), 30


def card(number, size=(96, 64)):
    """Grey that tells the frame's number, with a red top left corner."""
    picture = np.full((size[1], size[0], 3), 8 * number, np.uint8)
    picture[: size[1] // 3, : size[0] // 3] = RED
    return picture


def numbers(pictures):
    return [round(picture[-8:, -8:].mean() / 8) for picture in pictures]


def is_upright(picture):
    return np.abs(picture[4:12, 4:12].mean(axis=(0, 1)) - RED).max() < 8


def encode(
    path, codec="libx264", *, pictures=None, rate=25, stamps=None, pix_fmt="yuv420p", options=None, prepare=None
):
    pictures = pictures or [card(number) for number in range(COUNT)]
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate, {"x265-params": "log-level=none"} if codec == "libx265" else {})
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt, stream.codec_context.gop_size = pix_fmt, 8
        if prepare:
            prepare(stream)
        for picture, stamp in zip(pictures, stamps or range(len(pictures)), strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame = frame.reformat(format=pix_fmt, dst_colorspace=stream.codec_context.colorspace)
            frame.pts, frame.time_base = stamp, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("Pferd [1] 馬 é.take.2.MP4", "libx264", "yuv420p"),
        ("a:b 100%d.MOV", "libx265", "yuv420p10le"),
        ("a.mov", "prores_ks", "yuv422p10le"),
        ("a.mkv", "libx264", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.avi", "libx264", "yuv420p"),
        ("b.avi", "mjpeg", "yuvj420p"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.h264", "libx264", "yuv420p"),
    ],
)
def test_every_format_gives_the_same_frames(tmp_path, monkeypatch, name, codec, pix_fmt):
    path = encode(tmp_path / name, codec, pix_fmt=pix_fmt)
    monkeypatch.chdir(tmp_path)
    video = open_video(Path(name))
    footage = video.footage
    assert (footage.path, footage.kind, footage.width, footage.height, footage.fps) == (str(path), "video", 96, 64, 25)
    np.testing.assert_allclose(footage.times_s, np.arange(COUNT) / 25, atol=1e-3)
    assert numbers(video.pictures()) == list(range(COUNT))
    assert is_upright(next(video.pictures()))
    assert numbers(open_video(path, slice(15, 28)).pictures([0, 1, 12])) == [15, 16, 27]


def test_a_range_counts_from_the_start_of_the_video(tmp_path):
    video = open_video(encode(tmp_path / "a.mp4"), slice(-10, 100))
    assert (video.footage.first_frame, len(video.footage.times_s)) == (20, 10)
    assert video.footage.times_s[0] == pytest.approx(0.8)
    assert video.rows_of(slice(None, -2, 3)) == [1, 4, 7]
    for rows in ([3, 2], [1, 1], [10], [-1]):
        with pytest.raises(IndexError):
            video.pictures(rows)


def test_pictures_shrink_but_never_grow(tmp_path):
    video = open_video(encode(tmp_path / "a.mp4"))
    assert [next(video.pictures(None, side)).shape for side in (48, 500)] == [(32, 48, 3), (64, 96, 3)]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_tags_give_upright_pictures(tmp_path, degrees):
    stored = [np.rot90(card(1), -degrees // 90)]
    path = encode(tmp_path / "a.mov", pictures=stored, prepare=lambda stream: stream.set_display_rotation(degrees))
    video = open_video(path)
    assert (video.footage.width, video.footage.height) == (96, 64)
    assert is_upright(next(video.pictures()))
    assert next(video.pictures(None, 48)).shape == (32, 48, 3)


def test_a_variable_rate_keeps_each_timestamp(tmp_path):
    stamps = [number + 3 * (number // 10) for number in range(COUNT)]
    video = open_video(encode(tmp_path / "a.mp4", stamps=stamps), slice(9, 21))
    np.testing.assert_allclose(video.footage.times_s, np.divide(stamps[9:21], 25))
    assert video.footage.fps == pytest.approx(29 / 35 * 25)
    assert numbers(video.pictures()) == list(range(9, 21))


def test_frames_that_an_edit_trimmed_away_do_not_count(tmp_path):
    video = open_video(encode(tmp_path / "a.mp4", stamps=range(-5, COUNT - 5)))
    assert numbers(video.pictures()) == list(range(5, COUNT))


def test_wide_pixels_become_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    video = open_video(encode(tmp_path / "a.mp4", prepare=widen))
    assert next(video.pictures()).shape == (64, 128, 3)
    assert video.footage.pixel_aspect == pytest.approx(4 / 3)


def test_the_tagged_colour_matrix_is_used(tmp_path):
    def tag(stream):
        stream.codec_context.colorspace = Colorspace.ITU709

    assert is_upright(next(open_video(encode(tmp_path / "a.mp4", prepare=tag)).pictures()))


def test_hdr_comes_out_in_ordinary_colours(tmp_path):
    def tag(stream):
        codec = stream.codec_context
        codec.colorspace, codec.color_primaries = Colorspace.BT2020, ColorPrimaries.BT2020
        codec.color_trc = ColorTrc.ARIB_STD_B67

    to_bt2020 = np.array([[0.627, 0.329, 0.043], [0.069, 0.920, 0.011], [0.016, 0.088, 0.896]])
    shown = 0.203 * to_bt2020 @ (np.array([150, 75, 40]) / 255) ** 2.4  # white at 203 of 1,000 nits
    light = shown * (shown @ [0.263, 0.678, 0.059]) ** (-1 / 6)
    hlg = np.full((64, 96, 3), 255 * np.sqrt(3 * light)).astype(np.uint8)  # the curve's lower part
    path = encode(tmp_path / "a.mov", "libx265", pictures=[hlg], pix_fmt="yuv420p10le", prepare=tag)
    assert np.abs(next(open_video(path).pictures(None, 48)).mean(axis=(0, 1)) - [150, 75, 40]).max() < 8


def test_a_gif_of_an_odd_size(tmp_path):
    first, *rest = (Image.fromarray(card(number, (97, 63))) for number in range(5))
    first.save(tmp_path / "a.GIF", save_all=True, append_images=rest, duration=100, loop=0)
    video = open_video(tmp_path / "a.GIF")
    assert (video.footage.width, video.footage.height, video.footage.fps) == (97, 63, 10)
    assert numbers(video.pictures()) == list(range(5))


def test_a_photo_is_turned_by_its_exif(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(card(3))).save(tmp_path / "馬.JPG", exif=exif)
    video = open_video(tmp_path / "馬.JPG")
    (picture,) = video.pictures()
    assert (video.footage.kind, video.footage.width, picture.shape) == ("photo", 96, (64, 96, 3))
    assert is_upright(picture)


@pytest.mark.parametrize(
    ("mode", "colour", "shown"), [("L", 70, 70), ("I;16", 70 * 257, 70), ("RGBA", (255, 0, 0, 0), 128), ("1", 1, 255)]
)
def test_grey_and_transparent_photos_become_rgb(tmp_path, mode, colour, shown):
    Image.new(mode, (5, 4), colour).save(tmp_path / "a.png")
    expected = np.full((4, 5, 3), shown, np.uint8)
    np.testing.assert_array_equal(next(open_video(tmp_path / "a.png").pictures()), expected, strict=True)


def test_a_folder_is_a_sequence_in_numeric_order(tmp_path):
    for number in (8, 9, 10, 11):
        Image.fromarray(card(number)).save(tmp_path / f"shot {number}.png")
    for stray in ("notes.txt", "._shot 8.png"):
        (tmp_path / stray).write_text("not a picture")
    video = open_video(tmp_path, slice(1, None))
    assert (video.footage.kind, numbers(video.pictures())) == ("sequence", [9, 10, 11])
    Image.new("RGB", (5, 4)).save(tmp_path / "shot 12.png")
    with pytest.raises(HoofprintError, match=r"shot 12\.png is 5x4"):
        list(open_video(tmp_path).pictures())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", None, "does not exist"),
        ("a.mp4", b"", "is empty"),
        ("a.mp4", b"not a video", "cannot be read as a video"),
        ("a.jpg", b"not a picture", "cannot be read as a picture"),
        ("a.txt", b"Some notes about a horse.\n" * 200, "cannot be read as a video"),
    ],
)
def test_unreadable_files_are_refused_by_name(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(HoofprintError, match=f"{name} {cause}"):
        open_video(tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    with pytest.raises(HoofprintError, match="holds no pictures"):
        open_video(tmp_path / "a.wav")


def test_an_empty_folder_or_range_is_refused(tmp_path):
    with pytest.raises(HoofprintError, match="holds no pictures"):
        open_video(tmp_path)
    with pytest.raises(HoofprintError, match=r"a\.mp4 has no frames in 40:50\. Choose a range within 0:30"):
        open_video(encode(tmp_path / "a.mp4"), slice(40, 50))


@pytest.mark.parametrize("name", ["a.mp4", "streamable.mp4", "a.mkv", "a.avi", "a.jpg", "a.png"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path, noise = tmp_path / name, list(np.random.default_rng(0).integers(256, size=(COUNT, 64, 96, 3), dtype=np.uint8))
    if path.suffix in (".jpg", ".png"):
        Image.fromarray(noise[0]).save(path)
    else:
        encode(path, pictures=noise, options={"movflags": "faststart"} if name == "streamable.mp4" else {})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(HoofprintError, match=f"{name} .*cut short"):
        open_video(path)
    if name in ("streamable.mp4", "a.mkv"):
        assert len(list(open_video(path, slice(0, 5)).pictures())) == 5


def test_a_written_video_reads_back(tmp_path):
    write_video(tmp_path / "馬.mp4", (card(number, (97, 65)) for number in range(10)), 30000 / 1001)
    video = open_video(tmp_path / "馬.mp4")
    assert (video.footage.width, video.footage.height, video.footage.fps) == (96, 64, pytest.approx(29.97, abs=1e-3))
    assert numbers(video.pictures()) == list(range(10))
    assert is_upright(next(video.pictures()))
