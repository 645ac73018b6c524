"""A model in use: predicting, scoring, the log of predictions, drift and the live score."""
