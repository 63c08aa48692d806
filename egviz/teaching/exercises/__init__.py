"""Seeded exercises. Each kind is a generator, and a check that explains itself."""
