"""One file per task: load, call the pure code, save, log."""
