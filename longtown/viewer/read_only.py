"""The server's one handle on the database."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from longtown.store.database import Database, Location, label_of
from longtown.store.viewer_reads import refuse_writes


class ReadOnlyStore:
    """The database may be made, deleted or made anew while the viewer runs."""

    def __init__(self, location: Location) -> None:
        self.label = label_of(location)
        self._location = location
        self._db: Database | None = None
        self._readers = 0
        self._lock = threading.Lock()

    @contextmanager
    def opened(self) -> Iterator[Database]:
        """Raises `NoDatabase` for as long as there is none."""
        with self._lock:
            if self._db is None or (self._db.path and not self._db.path.is_file()):
                self._db = Database(self._location)
                refuse_writes(self._db)
            db = self._db
            self._readers += 1
        try:
            yield db
        finally:
            with self._lock:
                self._readers -= 1
                # An idle connection would hold SQLite's side files, and those of a deleted
                # database break the next one of that name.
                if db.path and not self._readers:
                    self.close()

    def close(self) -> None:
        """Drop the connections. The next reader makes new ones."""
        if self._db:
            self._db.close()
