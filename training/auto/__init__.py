"""Train the shipped model of `auto` from good photos alone."""
