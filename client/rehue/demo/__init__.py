"""A first look at rehue that needs no photos of one's own."""
