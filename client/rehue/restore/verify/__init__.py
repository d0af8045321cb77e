"""Hold what the server offers against the photo's own pixels."""
