"""Has the 0.5B model say what a question is about."""
