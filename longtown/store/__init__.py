"""Tables, migrations, reads and writes: the only place with SQL."""
