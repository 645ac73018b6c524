"""Every finding: its check, its words, its remedy and its effect on the verdict."""
