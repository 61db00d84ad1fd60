import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageOps

from capstudy.data.photographs import Photograph, check_image, load_image, picture_digests
from capstudy.errors import InputError
from capstudy.store.fingerprint import file_digest

ORANGE, GREY, WHITE = (200, 100, 0), (100, 100, 100), (255, 255, 255)


def flat(mode, colour):
    return Image.new(mode, (16, 8), colour)


def noise():
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (96, 64, 3), dtype=np.uint8))


@pytest.mark.parametrize(
    ("picture", "options", "expected"),
    [
        (flat("L", 100), {"format": "JPEG"}, GREY),
        (flat("1", 1), {"format": "PNG"}, WHITE),
        (flat("CMYK", (55, 155, 255, 0)), {"format": "JPEG"}, ORANGE),
        (flat("RGB", ORANGE).quantize(), {"format": "GIF"}, ORANGE),
        (flat("RGB", ORANGE).quantize(), {"format": "PNG", "transparency": 0}, WHITE),
        (flat("RGBA", (0, 0, 0, 0)), {"format": "PNG"}, WHITE),
        (flat("LA", (0, 155)), {"format": "PNG"}, GREY),
        (flat("I;16", 100 * 257), {"format": "PNG"}, GREY),
        (flat("I;16B", 100 * 257), {"format": "TIFF"}, GREY),
        (flat("F", 100 / 255), {"format": "TIFF"}, GREY),
        (flat("RGB", ORANGE), {"format": "WEBP", "lossless": True}, ORANGE),
        (flat("RGB", ORANGE), {"format": "JPEG", "exif": b"Exif\0\0nonsense"}, ORANGE),
    ],
)
def test_any_mode_and_format_under_any_name(tmp_path, picture, options, expected):
    path = tmp_path / "été 1.JPG"
    picture.save(path, **options)
    loaded = load_image(path)
    assert (loaded.mode, loaded.size) == ("RGB", (16, 8))
    np.testing.assert_allclose(loaded.getpixel((3, 3)), expected, atol=2)
    assert check_image(path) is None


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_upright_once(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"turned.{suffix}"
    noise().save(path, exif=exif)
    with path.open("rb") as file:
        expected = ImageOps.exif_transpose(Image.open(file))
    assert expected.size == ((96, 64) if orientation > 4 else (64, 96))
    np.testing.assert_array_equal(load_image(path), expected)
    np.testing.assert_array_equal(ImageOps.exif_transpose(load_image(path)), expected)


def cut_short(path, **options):
    noise().save(path, **options)
    whole = np.asarray(load_image(path))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return whole


@pytest.mark.parametrize("name", ["cut.jpg", "cut.png"])
def test_a_truncated_file_is_decoded_as_far_as_it_goes(tmp_path, caplog, name):
    whole = cut_short(tmp_path / name)
    assert check_image(tmp_path / name) is None
    assert not caplog.records
    np.testing.assert_array_equal(np.asarray(load_image(tmp_path / name))[:24], whole[:24])
    assert f"{name} is truncated" in caplog.text


def test_a_truncated_progressive_jpeg_keeps_its_early_scans(tmp_path):
    whole = cut_short(tmp_path / "cut.jpg", progressive=True)
    loaded = np.asarray(load_image(tmp_path / "cut.jpg"))
    assert np.corrcoef(loaded.ravel(), whole.ravel())[0, 1] > 0.8


def test_threads_do_not_hide_each_others_damage(tmp_path, caplog):
    cut_short(tmp_path / "cut.jpg")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(load_image, [tmp_path / "cut.jpg"] * 40))
    assert len(caplog.records) == 40


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        (None, "No such file"),
        (b"", "the file is empty"),
        (b"<html>404</html>", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 8 8\n", "not a picture"),
        (b"P6 8 8 255 ", "truncated"),
        (b"P6 10000 9000 255 ", "limit of 80,000,000 pixels"),
        (b"P6 900000 900000 255 ", "limit of 80,000,000 pixels"),
    ],
)
def test_an_unreadable_file_is_named_with_the_reason(tmp_path, contents, reason):
    path = tmp_path / "bad.jpg"
    if contents is not None:
        path.write_bytes(contents)
    assert reason in check_image(path)
    with pytest.raises(InputError, match=rf"bad\.jpg: .*{reason}"):
        load_image(path)


@pytest.mark.parametrize(
    ("suffix", "dtype", "black", "white"),
    [
        ("png", np.uint16, 0, 255),
        ("png", np.uint16, 0, 1023),
        ("png", np.uint16, 0, 4095),
        ("png", np.uint16, 0, 65535),
        ("tif", np.int32, -1024, 3071),
        ("tif", np.int32, 0, 2**24),
        ("tif", np.float32, 0, 0.01),
        ("tif", np.float32, 0, 1),
        ("tif", np.float32, 0, 3.5),
        ("tif", np.float32, -1, 1),
    ],
)
def test_a_picture_of_many_bits_is_scaled_by_its_range(tmp_path, suffix, dtype, black, white):
    ramp, path = np.arange(256).reshape(16, 16), tmp_path / f"deep.{suffix}"
    Image.fromarray((black + ramp / 255 * (white - black)).astype(dtype)).save(path)
    np.testing.assert_allclose(np.asarray(load_image(path))[..., 0], ramp, atol=1)
    # What was stored of such a picture under its file's digest may be of an almost black one.
    fills_its_type = (black, white) in ((0, 65535), (0, 1))
    assert (picture_digests([path]) == [file_digest(path)]) == fills_its_type


def test_a_value_that_is_no_number_is_black(tmp_path):
    Image.fromarray(np.array([[np.nan, 2, 4, np.inf]], np.float32)).save(tmp_path / "a.tif")
    assert np.asarray(load_image(tmp_path / "a.tif"))[0, :, 0].tolist() == [0, 128, 255, 0]


@pytest.mark.parametrize(
    ("name", "options"), [("a.jpg", {}), ("a.jpg", {"progressive": True}), ("a.png", {})]
)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_photograph_that_is_mostly_missing_is_unreadable(tmp_path, name, options, mode):
    noise().resize((256, 256)).convert(mode).save(path := tmp_path / name, **options)
    path.write_bytes(path.read_bytes()[:900])
    assert "most of the picture is missing" in check_image(path)


def test_a_planned_photograph_is_read_only_while_it_is_the_same(tmp_path):
    noise().save(path := tmp_path / "a.png")
    planned, before = Photograph.planned(path, file_digest(path)), path.read_bytes()
    flat("RGB", ORANGE).save(path)
    for read in (load_image, check_image):
        with pytest.raises(InputError, match="has changed since the study was planned"):
            read(planned)
    path.write_bytes(before)
    np.testing.assert_array_equal(load_image(planned), noise())


def test_a_few_pixels_far_outside_the_range_do_not_set_it(tmp_path):
    grey = np.asarray(noise().convert("L")).copy()
    grey[:, 1] = 255
    for name, deep, outlier in [
        ("a.png", np.round(grey * (4095 / 255)).astype(np.uint16), 65535),
        ("a.tif", grey.astype(np.float32) / 255, -9999),
    ]:
        deep[0, 0] = outlier
        Image.fromarray(deep).save(tmp_path / name)
        np.testing.assert_array_equal(np.asarray(load_image(tmp_path / name))[1:, :, 0], grey[1:])


@pytest.mark.parametrize("white", [4095, 65535])
def test_a_colour_png_of_many_bits_is_scaled_too(tmp_path, white):
    deep = np.round(np.asarray(noise()) * (white / 255)).astype(">u2")
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", 64, 96, 16, 2, 0, 0, 0),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in deep)),
        b"IEND": b"",
    }
    packed = (
        len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(4)
        for name, data in chunks.items()
    )
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(packed))
    np.testing.assert_array_equal(load_image(tmp_path / "a.png"), noise())


def test_a_download_that_was_padded_with_zeros_is_mostly_missing(tmp_path):
    noise().save(path := tmp_path / "a.jpg")
    whole = path.read_bytes()
    path.write_bytes(whole[:900].ljust(len(whole), b"\0"))
    assert "most of the picture is missing" in check_image(path)
