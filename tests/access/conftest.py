import pytest

from tests.support.servers import Site
from tests.support.team import Team


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """Shared, so each test leaves the users, roles and tokens that others rely on as it found them."""
    site = Site(tmp_path_factory.mktemp("team"), AUTH="1", LOGIN_ATTEMPTS="2")
    try:
        yield Team(site)
    finally:
        site.close()
