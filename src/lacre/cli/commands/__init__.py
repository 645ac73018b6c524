"""The commands, by group. Each imports what it needs when it runs, so `--help` is instant."""
