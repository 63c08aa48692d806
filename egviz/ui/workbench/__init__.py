"""The main page: draw, check, transform and weigh a model of any family that can be drawn."""
