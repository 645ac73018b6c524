"""The number and date parsers behind row fingerprints. What they read must never change.

Stored ledgers hold hashes of their results. A new spelling belongs in `columns.numbers` or
`columns.dates`, which rewrite it into one of the spellings that are known here.
"""
