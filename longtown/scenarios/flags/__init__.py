"""The Flag Game: a group names a hidden flag of which each member sees one crop."""
