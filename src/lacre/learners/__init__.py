"""The families of models, and the encoding that each one needs."""
