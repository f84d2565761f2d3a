"""The sequential investment game: three agents decide in turn, and two must invest."""
