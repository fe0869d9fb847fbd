"""Writers. Each takes a `Run` and yields the bytes of a file, holding little more than one node's line of ancestors."""
