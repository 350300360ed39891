import pytest

from coterie import _native


@pytest.fixture
def force():
    """Makes every search take the path that it is called with."""
    yield _native.force_search_path
    _native.force_search_path("any")
