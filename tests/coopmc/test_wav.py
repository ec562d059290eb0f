import struct
import wave

import numpy as np
import pytest

from coopmc.errors import InputError
from coopmc.formats.wav import Sound, encode_wav, read_wav

SAMPLES = np.array([[0, 0.5], [-1, 0.25], [-0.125, 0.75], [0.5, 0]])
_GUID_TAIL = bytes.fromhex("000000001000800000aa00389b71")


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def wav(bits, floats=False, extensible=False, extra=b""):
    """SAMPLES as a file packed here, so that the library that reads it is not its own check."""
    width, tag = bits // 8, 3 if floats else 1
    if floats:
        content = SAMPLES.astype(f"<f{width}").tobytes()
    elif bits == 8:
        content = (SAMPLES * 128 + 128).astype(np.uint8).tobytes()
    else:
        values = (SAMPLES * 2 ** (bits - 1)).ravel()
        content = b"".join(int(value).to_bytes(width, "little", signed=True) for value in values)
    header = struct.pack(
        "<HHIIHH", 0xFFFE if extensible else tag, 2, 8000, 16000 * width, 2 * width, bits
    )
    if extensible:
        header += struct.pack("<HHIH", 22, bits, 3, tag) + _GUID_TAIL
    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", header) + extra + chunk(b"data", content))


def piped():
    content = bytearray(wav(16))
    content[4:8] = content[40:44] = b"\xff" * 4
    return bytes(content)


FILES = {
    **{f"{bits}-bit": wav(bits) for bits in (8, 16, 24, 32)},
    **{f"{bits}-bit float": wav(bits, floats=True) for bits in (32, 64)},
    "extensible": wav(24, extensible=True),
    "extensible float": wav(32, floats=True, extensible=True),
    "with notes": wav(16, extra=chunk(b"bext", b"odd")),
    "written to a pipe": piped(),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_every_depth_reads_alike(tmp_path, name):
    (tmp_path / "a.wav").write_bytes(FILES[name])
    sound = read_wav(tmp_path / "a.wav", "it")
    assert sound.rate == 8000
    assert np.array_equal(sound.samples, SAMPLES)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (wav(16)[:-4], "truncated"),
        (wav(24)[:-1], "cannot read it as a WAV"),
        (wav(16)[:20], "truncated"),
        (b"", "cannot read it as a WAV"),
        (b"ID3 and so on", "cannot read it as a WAV"),
        (chunk(b"RIFF", wav(16)[8:36]), "cannot read it as a WAV"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(InputError, match=f"a.wav: {cause}"):
        read_wav(tmp_path / "a.wav", "it")


@pytest.mark.parametrize(
    ("source", "cause"),
    [(SAMPLES, "a pair"), ((0, SAMPLES), "rate"), ((8000, SAMPLES * np.nan), "finite")],
)
def test_bad_samples_are_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        read_wav(source, "it")


@pytest.mark.parametrize("gain", [0.5, 3, 1e-5])
def test_a_written_sound_is_neither_clipped_nor_lost(tmp_path, gain):
    samples, path = np.float32(gain * SAMPLES[:, :1]), tmp_path / "a.wav"
    path.write_bytes(encode_wav(Sound(8000, samples)))
    assert np.array_equal(read_wav(path, "it").samples, samples)
    if gain == 0.5:
        with wave.open(str(path)) as plain:
            assert plain.getparams()[:4] == (1, 2, 8000, 4)
