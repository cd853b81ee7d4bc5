"""Code that the Python tests share."""
