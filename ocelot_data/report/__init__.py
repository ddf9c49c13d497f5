"""Showing a dataset: the HTML report, and annotated videos."""
