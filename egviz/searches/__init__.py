"""Model spaces, the algorithms that search them, and summaries of what they find."""
