import pytest

from cuspid import api
from tests.support import replaced


@pytest.fixture(scope="module")
def result(sample_result):
    return api.read_result(replaced.shot(sample_result))
