"""What a study shows, as functions of plain data."""
