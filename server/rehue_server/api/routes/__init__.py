"""The routes, by subject. Each reads its input, waits in a queue and calls the service."""
