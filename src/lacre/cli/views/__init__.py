"""Results as text for a terminal, for each group of commands."""
