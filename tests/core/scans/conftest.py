import pytest

from cuspid import cli
from cuspid.model.numbers import ROWS
from tests.support import casts


@pytest.fixture(scope="session")
def in_bite(tmp_path_factory):
    """The result of both rows of one person, in bite, at `casts.pose(1)`. Do not change it."""
    folder = tmp_path_factory.mktemp("scans")
    paths = [
        str(casts.write(folder / f"{name}.ply", casts.scan_of(row), casts.pose(1)))
        for name, row in zip("ab", ROWS[::-1], strict=True)
    ]
    assert cli.main(["scan", *paths, "-o", str(folder / "out"), "--texture-size", "512"]) == 0
    return folder / "out"
