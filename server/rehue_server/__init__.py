"""The server: holds the library and the styles, and answers features and signatures."""
