"""Playing an outside seat: from a shell, an MCP client or Python."""
