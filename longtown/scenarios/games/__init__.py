"""Two-player repeated games with computed payoffs and optional costly talk."""
