"""The server's side of `enhance`: `auto`, and the paper's ranking."""
