"""The main page: draw, check, transform and weigh an essential graph."""
