"""Lock files beside a SQLite database. The system frees one when its holder dies."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def lock_path(database: Path, what: int | str) -> Path:
    return database.with_name(f"{database.name}-{what}.lock")


def try_lock(path: Path) -> Callable[[], None] | None:
    """Returns what releases the lock, or None if it is held."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None

    def release() -> None:
        with suppress(OSError):
            path.unlink()
        lock.release()

    return release


def is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    with suppress(OSError):
        release = try_lock(path)
        if release is None:
            return True
        release()
    return False
