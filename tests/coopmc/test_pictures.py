"""Pictures, masks and scribbles, in the forms that programs save them."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from coopmc.errors import InputError
from coopmc.formats.pictures import encode_map, read_label_map, read_picture, shades
from coopmc.formats.scribbles import read_scribbles

GREY = np.arange(256, dtype=np.uint8).reshape(8, 32)
RAMP = Image.fromarray(GREY)
DEEP = Image.fromarray(GREY * np.uint16(257))


def reversed_palette():
    picture = Image.fromarray(255 - GREY)
    picture.putpalette(np.repeat(np.arange(256)[::-1], 3).tolist())
    return picture


FORMS = {
    "grey.png": RAMP,
    "grey.PGM": RAMP,
    "grey-alpha.png": RAMP.convert("LA"),
    "rgb.bmp": RAMP.convert("RGB"),
    "rgba.png": RAMP.convert("RGBA"),
    "palette.png": reversed_palette(),
    "16.png": DEEP,
    "16.pgm": DEEP,
    "16.tiff": DEEP,
    "16-big-endian.tiff": Image.fromarray((GREY * np.uint16(256)).astype(">u2")),
    "float.tiff": Image.fromarray(GREY / np.float32(255)),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_picture_reads_alike(tmp_path, name):
    FORMS[name].save(tmp_path / name)
    picture = read_picture(tmp_path / name, "it")
    assert np.array_equal(picture.eight_bits(), GREY[..., None])
    assert picture.visible.all()


@pytest.mark.parametrize(
    "source", [GREY, GREY / 255, GREY * 1.0, GREY.tolist(), np.dstack([GREY] * 3), RAMP, DEEP]
)
def test_every_form_of_an_array_reads_alike(source):
    assert np.array_equal(read_picture(source, "it").rgb(), np.dstack([GREY] * 3))


def test_a_photograph_is_turned_as_its_camera_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    RAMP.save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_picture(tmp_path / "a.png", "it").values(), np.rot90(GREY, -1))


@pytest.mark.parametrize(
    "stored",
    [
        np.uint8([[0, 254, 255]]),
        np.uint8([[0, 1, 1]]),
        np.uint16([[0, 1, 65535]]),
        np.array([[False, True, True]]),
        np.uint8([[[0, 0, 0], [255, 0, 0], [0, 0, 1]]]),
        np.uint8([[[255, 255, 255, 0], [255] * 4, [255] * 4]]),
    ],
)
def test_a_mask_is_missing_where_it_is_black_or_transparent(tmp_path, stored):
    Image.fromarray(stored).save(tmp_path / "mask.png")
    assert read_picture(tmp_path / "mask.png", "it").mask().tolist() == [[False, True, True]]


def test_a_mask_survives_jpeg(tmp_path):
    observed = np.hypot(*np.indices((40, 40))) > 25
    Image.fromarray(observed * np.uint8(255)).save(tmp_path / "mask.JPG")
    assert np.array_equal(read_picture(tmp_path / "mask.JPG", "it").mask(), observed)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.pgm", "a.bmp", "a.npy"])
def test_a_truncated_file_is_named(tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    (tmp_path / name).write_bytes(encode_map(noise, noise, tmp_path / name)[:2000])
    with pytest.raises(InputError, match=f"{name}.*truncated"):
        read_picture(tmp_path / name, "it")


def test_what_is_no_picture_is_refused(tmp_path):
    (tmp_path / "a.png").write_text("hello")
    (tmp_path / "huge.pgm").write_bytes(b"P5 10000 10000 255\n")
    for source, cause in [
        (tmp_path / "a.png", "not a picture"),
        (tmp_path / "b.png", "No such file"),
        (tmp_path / "huge.pgm", "over 67,108,864 pixels"),
        (np.zeros((3, 8, 8)), "not 3 × 8 × 8"),
        (np.zeros((0, 8)), "must hold numbers"),
        (np.full((2, 2), -1.0), "from -1 to -1"),
        (np.full((2, 2), np.nan), "nan"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_picture(source, "it").rgb()


@pytest.mark.parametrize("name", ["a.png", "a.NPY"])
@pytest.mark.parametrize("count", [2, 20, 256])
def test_a_saved_label_map_reads_back(tmp_path, name, count):
    labels, path = (GREY.astype(np.int32) % count), tmp_path / name
    path.write_bytes(encode_map(labels, shades(labels, count), path))
    assert np.array_equal(read_label_map(path, "it", count, labels.shape), labels)
    with pytest.raises(InputError, match="shape"):
        read_label_map(path, "it", count, (3, 3))
    if count > 2:
        with pytest.raises(InputError, match="not an exact map of 7 labels"):
            read_label_map(path, "it", 7, labels.shape)


PHOTO = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)


def drawn(paper, pens=("yellow", "red"), scale=1):
    """A stroke along row 10, 20 and so on for each pen; with a soft rim if it is scaled."""
    sheet = paper.resize((40 * scale, 40 * scale))
    for row, pen in enumerate(pens, 1):
        ImageDraw.Draw(sheet).line(
            np.multiply([5, 10 * row, 35, 10 * row + 1], scale).tolist(), pen, 5 * scale
        )
    return sheet.reduce(scale) if scale > 1 else sheet


def paper(mode, colour):
    return Image.new(mode, (40, 40), colour)


def scribbles(sheet, foreground=None):
    return read_scribbles(read_picture(sheet, "it"), read_picture(PHOTO, "photo"), foreground)


SHEETS = {
    "black": drawn(paper("RGB", "black")),
    "white": drawn(paper("RGB", "white")),
    "grey": drawn(paper("RGB", "black")).convert("L"),
    "palette": drawn(paper("RGB", "black")).quantize(3),
    "layer": drawn(paper("RGBA", (0, 0, 0, 0)), ("white", "black")),
    "photo": drawn(Image.fromarray(PHOTO)),
    "soft brush": drawn(paper("RGB", "black"), scale=4),
    "numbers": drawn(paper("L", 0), (1, 2)),
}


@pytest.mark.parametrize("name", SHEETS)
def test_every_form_of_scribbles_reads_alike(name):
    found = scribbles(SHEETS[name])
    assert found.foreground[10, 8:32].all() and not found.foreground[15:].any()
    assert found.background[20, 8:32].all() and not found.background[:15].any()
    assert not found.background[25:].any()


def test_the_foreground_pen_can_be_named():
    found = scribbles(SHEETS["black"], "darkred")
    assert found.foreground_pen == "#ff0000" and found.foreground[20, 20]
    with pytest.raises(InputError, match="must be a colour"):
        scribbles(SHEETS["black"], "llama")


@pytest.mark.parametrize("pens", [(), ("red",), ("red", "green", "blue")])
def test_scribbles_need_two_pens(pens):
    with pytest.raises(InputError, match=rf"two colours.*has {len(pens)};"):
        scribbles(drawn(paper("RGB", "black"), pens))
