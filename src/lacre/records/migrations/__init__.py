"""What it takes to open a store that an earlier release wrote, or that has been moved."""
