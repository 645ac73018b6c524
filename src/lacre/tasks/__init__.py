"""The kinds of question that a study can ask. Each is one class, in the file of its name.

A registered model carries this package, so at run time it imports only `columns` and
`study/language.py`.
"""
