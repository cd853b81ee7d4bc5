import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.cli import REPOSITORY, Cli  # noqa: E402
from support.storage import small_disk  # noqa: E402, F401 - a fixture


@pytest.fixture(scope="session")
def cli(tmp_path_factory):
    """The binary that PHASELINE names, by default build/phaseline."""
    binary = Path(os.environ.get("PHASELINE", REPOSITORY / "build" / "phaseline")).resolve()
    if not binary.is_file():
        pytest.fail(f"there is no binary {binary}; run tests/run.sh, or set PHASELINE")
    return Cli(binary, tmp_path_factory.mktemp("cli"))
