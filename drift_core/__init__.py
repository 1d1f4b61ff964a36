"""What the code locations share, in rooms. It knows none of them."""
