"""The import directions between the folders, and the wheel that holds them."""

import ast
import shutil
import subprocess
import sys
import zipfile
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


def test_the_wheel_holds_every_source_file(tmp_path):
    expected = set()
    for folder in ("coopmc", *MAY_IMPORT):
        copy = shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
        prefix = "" if folder == "coopmc" else "coopmc/"
        expected |= {
            f"{prefix}{path.relative_to(tmp_path)}" for path in copy.rglob("*") if path.is_file()
        }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel"], cwd=tmp_path, capture_output=True, check=True
    )
    (wheel,) = (tmp_path / "dist").iterdir()
    assert expected <= set(zipfile.ZipFile(wheel).namelist())
