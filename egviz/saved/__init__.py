"""The schemas of saved work, one module per format version. They import no live class, and never change."""
