"""The members of the default portfolio. Each watches a held-out fold and a deadline."""
