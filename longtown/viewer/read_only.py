"""The viewer's one handle on the database."""

import threading

from longtown.store.browsing import refuse_writes
from longtown.store.database import Database, Location, label_of
from longtown.store.runs import StoredRun, get_run


class ReadOnlyStore:
    """Read-only, and opened on first use: the viewer may be started before the first run."""

    def __init__(self, location: Location) -> None:
        self.label = label_of(location)
        self._location = location
        self._db: Database | None = None
        self._opening = threading.Lock()

    @property
    def db(self) -> Database:
        """Raises `NoDatabase` for as long as there is none."""
        with self._opening:
            if self._db is None:
                self._db = Database(self._location)
                refuse_writes(self._db)
            return self._db

    def run(self, name: str) -> StoredRun:
        return get_run(self.db, name)

    def close(self) -> None:
        if self._db:
            self._db.close()
