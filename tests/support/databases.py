"""Throwaway databases of both kinds."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def postgres_database() -> Iterator[str]:
    """A new database on the server at $LONGTOWN_TEST_POSTGRES."""
    import psycopg

    server = os.environ["LONGTOWN_TEST_POSTGRES"]
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    try:
        yield f"{server.rpartition('/')[0]}/{name}"
    finally:
        with psycopg.connect(server, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
