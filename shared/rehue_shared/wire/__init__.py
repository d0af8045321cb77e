"""The messages between camera and server. docs/http.md leads to the pages that describe their bytes."""
