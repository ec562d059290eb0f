import os
from pathlib import Path

import pytest
from hypothesis import settings

from coopmc.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

DATA = Path(os.environ.get("COOPMC_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """The path of a public data file, or a skip where it is absent."""

    def find(name):
        if not (DATA / name).exists():
            pytest.skip(f"{name} is not at hand; set COOPMC_DATA to the public data sets' folder")
        return DATA / name

    return find


@pytest.fixture
def cli(capsys):
    """Run a command line in this process: its exit status, standard output and standard error."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def journals(tmp_path, monkeypatch):
    """An empty cache of finished jobs, beside the usual one of compiled kernels."""
    monkeypatch.setattr("coopmc.studies.journal.cache_root", lambda: tmp_path / "journals")
    return tmp_path / "journals"


@pytest.fixture(scope="session")
def start_cluster(tmp_path_factory):
    """Starts a local Dask cluster on free ports, whose worker has a process of its own."""
    from distributed import LocalCluster

    return lambda: LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path_factory.mktemp("dask"),
    )


@pytest.fixture(scope="session")
def cluster(start_cluster):
    with start_cluster() as local:
        yield local.scheduler_address
