"""A server in team mode. The project alpha has a member of each role and a token of each scope; beta is another's."""

import json

import httpx
from websockets.sync.client import connect

from tests.support.api import Api

CSRF = "c" * 32


class Team:
    def __init__(self, site):
        seeded = site.run("shell", "-v", "0", "-c", "from tests.support.team_seed import main; main()")
        assert seeded.returncode == 0, seeded.stderr
        facts = json.loads(seeded.stdout)
        self.sessions, self.tokens = facts["sessions"], facts["tokens"]
        self.password, self.routes = facts["password"], facts["routes"]
        self.site, self.server = site, site.serve()
        self._clients = {}

    def headers(self, who):
        """`who` is a user's name, a token's name, or anything else for nobody."""
        if who in self.sessions:
            return {"Cookie": f"sessionid={self.sessions[who]}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
        return {"Authorization": f"Bearer {self.tokens[who]}"} if who in self.tokens else {}

    def http(self, who):
        if who not in self._clients:
            options = {"trust_env": False, "timeout": 60, "verify": False}  # plain HTTP: loading certificates is slow
            self._clients[who] = httpx.Client(base_url=self.server.url, headers=self.headers(who), **options)
        return self._clients[who]

    def api(self, who):
        return Api(self.http(who))

    def socket(self, who, path):
        return connect(self.server.ws_url + path, additional_headers=self.headers(who), proxy=None, open_timeout=60)

    def page(self, new_page, who, **options):
        """A browser page in which `who` is signed in."""
        page = new_page(**options)
        page.context.add_cookies([{"name": "sessionid", "value": self.sessions[who], "url": self.server.url}])
        return page
