"""Readers that turn each corpus format into `Dialogue`s."""
