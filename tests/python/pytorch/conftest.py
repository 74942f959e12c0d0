"""These tests start programs under softwarp, with the Python that runs them: that of either build."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def has_ptx():
    return Path(sys.prefix, "conda-meta").exists()


@pytest.fixture
def softwarp():
    def run(command, program, *arguments):
        words = [os.environ["SOFTWARP"], *command.split(), sys.executable]
        words += program.split(" ", 1) if program.startswith("-") else [str(HERE / "programs" / program)]
        folders = {
            "PYTHONPATH": str(HERE.parents[2] / "benchmarks/pytorch"),
            "PATH": f"{sys.prefix}/bin:{os.environ['PATH']}",
        }
        return subprocess.run(
            [*words, *map(str, arguments)],
            capture_output=True,
            check=False,
            text=True,
            env=os.environ | folders,
            timeout=900,
        )

    return run
