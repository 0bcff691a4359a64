import pytest

from support.processes import serving


@pytest.fixture(scope="session")
def server(mixed):
    with serving(mixed.path, "--timeout", 2, "--max-result", 5) as running:
        yield running
