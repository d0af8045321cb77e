"""Choose features, ask the server, and ask again while unsure."""
