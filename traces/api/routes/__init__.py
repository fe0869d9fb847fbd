"""The routes of the API. `/api/v1` is public and stable; `/api/ui` serves the bundled front end alone."""
