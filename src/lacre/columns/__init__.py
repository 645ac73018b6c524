"""Raw values to typed columns: decided once, replayed at predict."""
