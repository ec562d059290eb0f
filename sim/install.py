"""The child process that installs conda-forge's packages, since rattler cannot be interrupted."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, packages: list[str]) -> None:
    # Installed files are hard links to these, so after damage neither could be used again.
    downloads = prefix / "downloads"
    platform = rattler.VirtualPackage.detect()
    gateway = rattler.Gateway(cache_dir=downloads / "index")
    records = await rattler.solve(["conda-forge"], packages, gateway, virtual_packages=platform)
    await rattler.install(records, prefix, downloads / "packages", show_progress=False)
    shutil.rmtree(downloads)


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:  # rattler's errors have no common base
        print(error, flush=True)
        os._exit(1)
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down
