"""The product's settings, on a scratch folder and a real database file."""

import atexit
import os
import shutil
import tempfile

os.environ["RELAY_WEB_DATA_DIR"] = _folder = tempfile.mkdtemp(prefix="relay-web-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)

from relay_web.settings import *  # noqa: E402, F403
from relay_web.settings import DATA_DIR, DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
