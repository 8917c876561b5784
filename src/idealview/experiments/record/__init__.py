"""A session's record: its files, and reading and writing them safely."""
