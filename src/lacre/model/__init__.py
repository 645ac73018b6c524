"""What is registered: column types, estimator, threshold and labels."""
