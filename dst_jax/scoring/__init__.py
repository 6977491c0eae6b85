"""The one scorer, for any tracker's predictions."""
