"""Learning what the server matches and ranks with."""
