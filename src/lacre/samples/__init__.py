"""Which rows are in train, test and validation: the ledger, the kinds of split and the folds."""
