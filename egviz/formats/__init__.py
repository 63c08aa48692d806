"""One module per file format, and the catalogue of samples."""
