"""Graph files, one module per format. `files` tells the formats apart."""
