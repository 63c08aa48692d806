"""The Data page: bring data in, see how it was read, and correct that."""
