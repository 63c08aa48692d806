"""The methods that search any space."""
