"""The one writer, and the queries. The only place with SQL."""
