"""What the proxy knows of the store and of the chats that it has served."""
