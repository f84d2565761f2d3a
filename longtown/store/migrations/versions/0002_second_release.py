"""From the first release's format to the second's."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
