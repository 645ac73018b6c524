"""A first study: an example, or one written for the user's own file."""
