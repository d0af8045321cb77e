"""From the paths on a command line to files on disk: discovery, naming, the work in parallel, and the review page."""
