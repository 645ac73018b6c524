"""The nested sections of a study, in one file for each topic."""
