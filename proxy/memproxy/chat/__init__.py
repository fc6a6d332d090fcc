"""What happens to a chat on its way to the model and back."""
