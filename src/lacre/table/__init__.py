"""Building the study's table: filters, the target, built columns and history."""
