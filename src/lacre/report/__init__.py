"""A result as HTML, plots and exports."""
