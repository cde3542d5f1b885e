"""These tests do not depend on the colour configuration of whoever runs them."""

import pytest


@pytest.fixture(autouse=True)
def no_studio(monkeypatch):
    monkeypatch.delenv("OCIO", raising=False)
