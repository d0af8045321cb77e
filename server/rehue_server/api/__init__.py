"""The HTTP shell around the service.

A request passes `protocol` (limits on its head), `recorder` (log and metrics), `gate` (origin and token), and a
route, which waits in one of the `queues` for a thread. `app` puts these together, and `launch` starts the workers.
"""
