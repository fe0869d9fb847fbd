"""Members, tokens and shares."""
