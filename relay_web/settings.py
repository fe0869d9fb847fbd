"""Settings, from environment variables that begin with RELAY_WEB_."""

import dataclasses
import os
import secrets
import sys
from pathlib import Path

import platformdirs

from traces.formats.limits import Limits


def _setting(name: str, default: str = "") -> str:
    return os.environ.get(f"RELAY_WEB_{name}") or default


_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DATA_DIR = Path(_setting("DATA_DIR", platformdirs.user_data_dir("relay-web"))).expanduser().absolute()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

_key_file = DATA_DIR / "secret_key"
if not _key_file.exists():
    _key_file.write_text(secrets.token_urlsafe(50))
SECRET_KEY = _key_file.read_text()

DEBUG = _setting("DEBUG") == "1"
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]

LIMITS = Limits(**{f.name: int(_setting(f"MAX_{f.name.upper()}", str(f.default))) for f in dataclasses.fields(Limits)})
SILENCE_SECONDS = float(_setting("SILENCE_SECONDS", "300"))
QUIET_NAMES = [name.strip() for name in _setting("QUIET_NAMES", "llm.chunk").split(",") if name.strip()]

# JSON is parsed, masked and written by recursion, a few frames for each level.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + 6 * LIMITS.json_depth))

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "relay-web.sqlite3",
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": (
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                "PRAGMA cache_size = -32000; PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864"
            ),
        },
    }
}

INSTALLED_APPS = [
    "traces",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
]
ROOT_URLCONF = "relay_web.urls"
ASGI_APPLICATION = "relay_web.asgi.application"
APPEND_SLASH = False
TIME_ZONE = "UTC"
USE_I18N = False

TEMPLATES = [
    {"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": [_ASSETS / "templates"], "APP_DIRS": True}
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_MAX_AGE = 0

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Relay Trace Explorer",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/(v1|ui)",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
