#!/usr/bin/env python
"""The `relay-web` command, run from a checkout."""

from relay_web.cli import main

if __name__ == "__main__":
    main()
