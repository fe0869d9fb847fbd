"""Text for a terminal."""


def harmless(text: str) -> str:
    """A file's name or content may hold escape sequences, which a terminal would obey."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
