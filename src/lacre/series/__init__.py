"""What a series' own past says about its future."""
