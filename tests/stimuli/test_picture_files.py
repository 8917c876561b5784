"""Each way of storing a picture gives the luminance that it stands for."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps
from PIL.PngImagePlugin import PngInfo

from idealview.config.stimuli import Objects
from idealview.errors import InputError
from idealview.stimuli.loading.picture_files import page_sizes, read_pages

# Flat blocks of 8 by 8 pixels, which JPEG keeps exactly.
GREY = np.kron([[0, 8, 64], [128, 200, 255]], np.ones((8, 8))).astype(np.uint8)
VALUES = GREY / 255
SRGB = np.where(VALUES <= 0.04045, VALUES / 12.92, ((VALUES + 0.055) / 1.055) ** 2.4)
DEEP = 32768 + GREY.astype(np.uint16)  # all one grey, if cut to 8 bits
IMAGE = Image.fromarray(GREY)
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read(tmp_path):
    def luminance(name, **settings):
        objects = Objects(kind="files", paths=[name], **settings)
        pages = list(read_pages(tmp_path / name, objects))
        assert [page.shape for page in pages] == page_sizes(tmp_path / name)
        return np.squeeze(pages)

    return luminance


def near(values, tolerance=1e-6):
    return pytest.approx(values, abs=tolerance)


def chunks(**contents):
    info = PngInfo()
    for name, data in contents.items():
        info.add(name.encode(), data)
    return info


def profile(space, **tags):
    start, table, data = 132 + 12 * len(tags), b"", b""
    for name, tag in tags.items():
        table += struct.pack(">4sII", name.encode(), start + len(data), len(tag))
        data += tag + bytes(-len(tag) % 4)
    header = struct.pack(
        ">I4xI4s4s4s12x4s", start + len(data), 2 << 24, b"mntr", space, b"XYZ ", b"acsp"
    )
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data


def curve(*entries):
    return struct.pack(f">4s4xI{len(entries)}H", b"curv", len(entries), *entries)


def parametric(kind, *parameters):
    fixed = [round(65536 * each) for each in parameters]
    return struct.pack(f">4s4xH2x{len(fixed)}i", b"para", kind, *fixed)


@pytest.mark.parametrize(
    "name",
    [
        *("L.png", "P.png", "LA.png", "RGBA.PNG", "L.TIFF", "RGB.tif", "CMYK.tif", "L.gif"),
        *("L.bmp", "P.bmp", "RGB.bmp", "RGBA.bmp", "L.pgm", "RGB.ppm", "RGB.webp", "RGB.tga"),
        "L.jp2",
    ],
)
def test_a_picture_that_declares_nothing_is_linear_unless_a_gamma_is_set(read, name):
    IMAGE.convert(name.partition(".")[0]).save(name, lossless=True)
    assert read(name) == near(VALUES)
    assert read(name, gamma="sRGB") == near(SRGB)
    assert read(name, gamma=2.2) == near(VALUES**2.2)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp", "a.pbm"])
def test_one_bit(read, name):
    Image.fromarray(GREY > 100).save(name, compression="group4")
    assert (read(name) == (GREY > 100)).all()


def test_the_spare_byte_of_a_32_bit_bmp_is_no_transparency(read):
    Image.fromarray(np.dstack([GREY] * 3 + [0 * GREY])).save("a.bmp")
    assert read("a.bmp") == near(VALUES)


def test_sixteen_bit_colour_png(read, tmp_path):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    rows = b"".join(b"\0" + row.repeat(3).astype(">u2").tobytes() for row in DEEP)
    parts = b"IHDR" + struct.pack(">IIBB3x", 24, 16, 16, 2), b"IDAT" + zlib.compress(rows), b"IEND"
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts)))
    assert read("a.png") == near(DEEP / 65535)


@pytest.mark.parametrize(
    ("stored", "photometric", "expected"),
    [
        (255 - GREY, "miniswhite", VALUES),
        (65535 - DEEP, "miniswhite", DEEP / 65535),
        (1 - VALUES, "miniswhite", VALUES),
        (VALUES, "minisblack", VALUES),
        (np.dstack([DEEP] * 3), "rgb", DEEP / 65535),
        (np.stack([GREY, 255 - GREY, GREY]), "minisblack", np.stack([VALUES, 1 - VALUES, VALUES])),
    ],
)
def test_tiff(read, stored, photometric, expected):
    tifffile.imwrite("a.tif", stored, photometric=photometric)
    assert read("a.tif") == near(expected)


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
def test_each_frame_is_a_page(read, name):
    IMAGE.save(name, save_all=True, append_images=[ImageOps.flip(IMAGE)], lossless=True)
    assert read(name) == near(np.stack([VALUES, VALUES[::-1]]))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_orientation(read, name, orientation):
    marked = IMAGE.copy()
    (exif := marked.getexif())[0x0112] = orientation
    marked.save(name, exif=exif, **{"quality": 100} if name == "a.jpg" else {"lossless": True})
    upright = np.asarray(ImageOps.exif_transpose(marked)) / 255
    assert read(name, use_declared_gamma=False) == near(upright)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("L.jpg", {"quality": 100}, SRGB),
        ("CMYK.jpeg", {"quality": 100}, SRGB),
        ("L.png", {"format": "jpeg", "quality": 100}, SRGB),
        ("L.png", {"pnginfo": chunks(sRGB=b"\0", gAMA=(45455).to_bytes(4))}, SRGB),
        ("L.png", {"pnginfo": chunks(cICP=bytes([1, 13, 0, 1]))}, SRGB),
        ("L.png", {"pnginfo": chunks(gAMA=(55556).to_bytes(4))}, VALUES**1.8),
        ("L.png", {"pnginfo": chunks(gAMA=(100_000).to_bytes(4))}, VALUES),
        ("RGB.png", {"icc_profile": SRGB_PROFILE}, SRGB),
        ("RGB.webp", {"icc_profile": SRGB_PROFILE, "lossless": True}, SRGB),
        ("L.jpg", {"icc_profile": profile(b"GRAY", kTRC=curve()), "quality": 100}, VALUES),
        ("L.tif", {"icc_profile": profile(b"GRAY", kTRC=curve(640))}, VALUES**2.5),
    ],
)
def test_a_picture_is_decoded_as_it_declares(read, name, options, expected):
    IMAGE.convert(name.partition(".")[0]).save(name, **options)
    assert read(name, gamma=3) == near(expected, 2e-5)
    assert read(name, use_declared_gamma=False) == near(VALUES)


@pytest.mark.parametrize(
    "tag",
    [
        curve(0, 5000, 30000, 65535),
        parametric(0, 1.8),
        parametric(1, 2, 1.25, -0.25),
        parametric(2, 2, 1.1, -0.2, 0.19),
        parametric(4, 2, 0.9, 0, 0.2, 0.3, 0.19, 0.1),
    ],
    ids=["table", "power", "offset", "floor", "general"],
)
def test_a_profiles_curve_agrees_with_little_cms(read, tag):
    own, linear = profile(b"GRAY", kTRC=tag), profile(b"GRAY", kTRC=curve())
    IMAGE.save("a.tif", icc_profile=own)
    expected = ImageCms.profileToProfile(IMAGE, io.BytesIO(own), io.BytesIO(linear))
    assert read("a.tif") == near(np.asarray(expected) / 255, 1 / 255)


def test_colours_are_weighed_by_their_luminance(read):
    primaries = Image.fromarray(255 * np.eye(3, dtype=np.uint8)[None])
    primaries.save("a.png")
    assert read("a.png") == near([0.2126, 0.7152, 0.0722])
    primaries.save("a.png", icc_profile=SRGB_PROFILE)
    stated = ImageCms.createProfile("sRGB")
    colorants = stated.red_colorant, stated.green_colorant, stated.blue_colorant
    assert read("a.png") == near([xyz[1] for xyz, _ in colorants], 1e-4)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "a.tga", "premultiplied.tif"])
def test_what_is_transparent_is_mixed_with_the_background_in_linear_light(read, name):
    if name == "premultiplied.tif":
        stored = np.dstack([0.2 * VALUES] * 3 + [np.full_like(VALUES, 0.2)])
        tifffile.imwrite(name, stored, photometric="rgb", extrasamples=["assocalpha"])
    else:
        Image.fromarray(np.dstack([GREY] * 3 + [np.full_like(GREY, 51)])).save(name, lossless=True)
    assert read(name) == near(0.2 * VALUES + 0.8 * 0.5)
    assert read(name, gamma="srgb", background=1) == near(0.2 * SRGB + 0.8)


def cut_short(name):
    IMAGE.save(name)
    Path(name).write_bytes(Path(name).read_bytes()[:-20])


def as_planes(name):
    tifffile.imwrite(name, np.stack([GREY] * 3), photometric="rgb", planarconfig="separate")


def as_samples(name):
    tifffile.imwrite(name, np.dstack([GREY] * 4), photometric="minisblack", planarconfig="contig")


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.jpg", cut_short, "cannot be read"),
        ("a.png", cut_short, "cannot be read"),
        ("a.tif", cut_short, "cannot be read"),
        ("a.tif", as_planes, "layers of one picture"),
        ("a.tif", as_samples, "layers of one picture"),
        ("a.tif", lambda name: tifffile.imwrite(name, VALUES * np.nan), "not finite"),
        ("a.tif", Image.new("LAB", (8, 8)).save, "Lab"),
        ("a.tif", lambda name: IMAGE.save(name, icc_profile=profile(b"CMYK")), "for print"),
        ("a.png", lambda name: IMAGE.save(name, pnginfo=chunks(cICP=b"\x09\x10\0\1")), "HDR"),
        (
            "a.png",
            lambda name: IMAGE.save(name, save_all=True, append_images=[IMAGE.rotate(9)]),
            "animated",
        ),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(read, name, write, cause):
    write(name)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(name)
