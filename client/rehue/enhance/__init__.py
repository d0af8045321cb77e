"""The client's side of `enhance`: a signature goes up, and an adjustment comes down."""
