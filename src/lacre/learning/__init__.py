"""Cleaning, splitting, learners, search, blending and thresholds. Pure: no storage."""
