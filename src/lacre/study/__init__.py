"""The study file: its schema, its loading and the words shared by every other package."""
