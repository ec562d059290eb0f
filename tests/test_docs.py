"""The manual's Python examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(example, id=page.stem)
    for page in PAGES
    for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.signoff
def test_the_way_from_a_bif_file_to_an_fpga_report(tmp_path):
    page = (ROOT / "docs" / "engines.md").read_text()
    (tmp_path / "host.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    commands = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    script = "".join([*commands, "cc -Wall -Werror -Iout -c host.c"])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"rain +yes (\S+)", done.stdout)[1]) == pytest.approx(0.3577, abs=0.01)
    assert re.search(r"cycles, which is \S+ s at \S+ MHz on ecp5", done.stdout)
    assert "LUTs" in done.stdout
