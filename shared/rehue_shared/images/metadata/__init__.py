"""What a file says about its picture: EXIF, XMP, IPTC and comments, and what of it an output carries."""
