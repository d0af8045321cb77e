"""Pictures and servers that many tests share."""
