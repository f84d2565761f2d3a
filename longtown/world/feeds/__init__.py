"""The outside world: weather, news and web pages, each from a source that the user picks."""
