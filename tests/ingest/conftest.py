import pytest

from tests.support.servers import Site


@pytest.fixture(scope="session")
def strict_server(tmp_path_factory):
    """A second server, with low limits. It is not emptied between tests."""
    site = Site(tmp_path_factory.mktemp("strict-site"), MAX_EVENT_BYTES=500_000, MAX_DOCUMENT_BYTES=100_000)
    yield site.serve()
    site.close()


@pytest.fixture(scope="session")
def team_server(tmp_path_factory):
    """A server in team mode. Its `http` has the token `admin_token`, which may write."""
    site = Site(tmp_path_factory.mktemp("team-site"), AUTH="1")
    token = site.run("token", "create", "admin", "--scope", "write", check=True).stdout.strip()
    server = site.serve()
    server.admin_token, server.http.headers["Authorization"] = token, f"Bearer {token}"
    yield server
    site.close()
