"""The widgets that lessons, exercises and the atlas share."""
