"""coopmc as a user gets it: from a wheel or a git URL, with only what it declares."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest

from coopmc.api import find_simulator

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def run(*command, **how):
    done = subprocess.run(command, capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, *arguments):
    """A new environment's `coopmc` package."""
    venv.create(folder, symlinks=True)
    run(sys.executable, "-m", "pip", "--python", folder, "install", "--no-compile", *arguments)
    return next(folder.glob("lib/*/site-packages/coopmc"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def checkout(tmp_path):
    """A repository of the tree as it is on disk."""
    left_out = shutil.ignore_patterns(".git", ".venv", ".*_cache", "build", "dist", "out")
    copy = shutil.copytree(ROOT, tmp_path / "checkout", ignore=left_out)
    identity = ("-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    for command in (
        ["init"],
        ["add", "."],
        ["commit", "--no-verify", "-m", "all"],
        ["clean", "-fdx"],
    ):
        run("git", *identity, *command, cwd=copy)
    return copy


@pytest.mark.signoff
def test_a_wheel_and_a_git_url_install_the_whole_working_tool(checkout, tmp_path):
    sources = {
        Path(*package.split(".")[1:], path): content
        for package, folder in PROJECT["tool"]["setuptools"]["package-dir"].items()
        for path, content in contents(ROOT / folder).items()
    }
    # Both give the same bytes, so only one needs its dependencies, and its commands run.
    assert contents(install(tmp_path / "git", "--no-deps", f"git+{checkout.as_uri()}")) == sources
    run(sys.executable, "-m", "build", cwd=checkout)  # the sdist, and the wheel from that
    assert contents(install(tmp_path / "wheel", *checkout.glob("dist/*.whl"))) == sources

    # An empty cache, or earlier results would stand in for the tools that make them.
    environment = find_simulator("icarus").environment | {"COOPMC_CACHE": str(tmp_path / "cache")}
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        environment.pop(name, None)
    program, how = tmp_path / "wheel/bin/coopmc", {"cwd": tmp_path, "env": environment}

    def coopmc(line):
        return json.loads(run(program, *line.split(), "--json", **how))

    assert coopmc("generate --labels 2 --name pick -o out")["top"] == "pick"
    assert coopmc("verify out/pick.json --sim icarus --vectors 20")["passed"] > 0
    assert coopmc("synth out/pick.json --no-blocks")["area_um2"] > 0
    (tmp_path / "numbers.txt").write_text("3\n1\n2\n")
    coopmc("run sort numbers.txt -o sorted.txt --plot steps.png")
    assert (tmp_path / "sorted.txt").read_text().split() == ["1", "2", "3"]

    for extra, line in {
        "fpga": "synth out/pick.json --target ice40",
        "dask": "faults sort numbers.txt --scheduler tcp://127.0.0.1:0",
    }.items():
        done = subprocess.run([program, *line.split()], capture_output=True, text=True, **how)
        assert done.returncode == 2
        advice = re.search(r"pip install '(.*)'", done.stderr)[1]
        assert advice in PROJECT["project"]["optional-dependencies"][extra]
