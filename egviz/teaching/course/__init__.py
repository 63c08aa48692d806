"""A lecturer's own file of pages and questions: reading it, setting it, printing it and marking it."""
