"""Five exact views of one person, and the fit to them."""

import pytest

from tests.support.drawn import fitted, five_views, person


@pytest.fixture(scope="session")
def views():
    return five_views(person(3))


@pytest.fixture(scope="session")
def fit(views):
    return fitted(views)
