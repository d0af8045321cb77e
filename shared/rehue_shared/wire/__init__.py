"""The messages between camera and server. docs/operating/http.md leads to the pages that describe their bytes."""
