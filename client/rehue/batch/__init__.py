"""From the paths on a command line to files on disk: `inputs` finds them, `run` drives the rest."""
