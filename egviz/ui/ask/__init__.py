"""The page that asks the graph: one panel for each kind of question, beside one canvas."""
