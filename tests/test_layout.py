"""The import directions between the folders, and their listing in pyproject.toml."""

import ast
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "golden": {"golden"},
    "rtl": {"golden", "rtl"},
    "sim": {"golden", "rtl", "sim"},
    "synth": {"golden", "rtl", "synth"},
}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_import_directions(folder):
    modules = [name for path in (ROOT / folder).rglob("*.py") for name in imported_modules(path)]
    ours = {name.split(".")[1] for name in modules if name.startswith("coopmc.")}
    assert "golden" in ours
    assert ours <= MAY_IMPORT[folder] | {"errors"}


def test_every_source_file_is_listed_for_the_wheel():
    """test_install.py builds the wheel, which is slower."""
    listing = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    present, listed = set(), set()
    for top, folder in listing["package-dir"].items():
        present |= {path for path in (ROOT / folder).rglob("*") if path.is_file()}
        for package in listing["packages"]:
            if package.startswith(top):
                home = ROOT / folder / package.removeprefix(top).lstrip(".").replace(".", "/")
                for pattern in ["*.py", *listing["package-data"].get(package, [])]:
                    listed |= set(home.glob(pattern))
    assert {path for path in present - listed if path.suffix != ".pyc"} == set()
