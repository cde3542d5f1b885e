import pytest

from cuspid.model.prior import load_prior
from cuspid.surface.gums import with_gums
from tests.support.studio import Studio


@pytest.fixture(scope="session")
def mouth():
    prior = load_prior()
    return with_gums(prior.instance(prior.mean()))


@pytest.fixture(scope="session")
def plain(mouth, tmp_path_factory):
    return Studio(mouth, tmp_path_factory.mktemp("plain")).baked()


@pytest.fixture
def studio(mouth, tmp_path):
    return Studio(mouth, tmp_path)
