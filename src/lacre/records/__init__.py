"""What Lacre stores: run folders, the sample ledger and MLflow."""
