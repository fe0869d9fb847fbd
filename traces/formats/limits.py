"""How much input is taken. Each field is also a setting: `event_bytes` is RELAY_WEB_MAX_EVENT_BYTES."""

from dataclasses import dataclass

MIB = 2**20


class Unreadable(ValueError):
    """Input that cannot be read. The message names the cause, for the person who sent it."""


class PastLimit(Unreadable):
    """Input past a stated limit."""


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 2048 * MIB
    decompressed_bytes: int = 4096 * MIB
    document_bytes: int = 256 * MIB
    """One JSON document or OTLP request, which is held in memory whole."""
    document_values: int = 10_000_000
    """A JSON value takes up to a hundred bytes of memory, however few it takes as text."""
    request_items: int = 500_000
    """The spans or log records of one OTLP request over HTTP."""
    archive_files: int = 100_000
    """The traces among the files of an upload or of its archives. Ten times as many files may lie beside them."""
    log_bytes: int = MIB
    """What is stored of each log of a Harbor trial."""
    event_bytes: int = 64 * MIB
    event_values: int = 2_000_000
    json_depth: int = 500
    id_length: int = 8192
    name_length: int = 65_536

    def past(self, name: str, what: str) -> PastLimit:
        """The error for `what` being over the limit `name`."""
        return PastLimit(f"{what} is past the limit of {getattr(self, name):,} (RELAY_WEB_MAX_{name.upper()}).")
