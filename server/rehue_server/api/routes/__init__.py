"""The routes, by subject. Each reads its input, waits in a lane and calls the service."""
