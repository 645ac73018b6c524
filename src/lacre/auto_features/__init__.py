"""`features.auto`: propose features, and keep those that help on the train rows."""
