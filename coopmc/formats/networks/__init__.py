"""Bayesian and Markov networks: BIF, XMLBIF and UAI."""

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.formats.networks.bif import read_bif
from coopmc.formats.networks.builder import MOST_BYTES
from coopmc.formats.networks.uai import read_uai
from coopmc.formats.networks.xmlbif import read_xmlbif
from coopmc.formats.text import content_suffix, read_bytes
from coopmc.golden.workloads.bn.network import Network

_READERS = {
    ".bif": read_bif,
    ".xml": read_xmlbif,
    ".xmlbif": read_xmlbif,
    ".bifxml": read_xmlbif,
    ".uai": read_uai,
}


def read_network(path: PathLike) -> Network:
    suffix = content_suffix(path)
    if suffix not in _READERS:
        raise InputError(f"{path}: a network's name must end in one of {', '.join(_READERS)}")
    # Weka gives its XMLBIF the suffix of BIF.
    if suffix == ".bif" and read_bytes(path, MOST_BYTES).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"<":
        suffix = ".xml"
    return _READERS[suffix](path)
