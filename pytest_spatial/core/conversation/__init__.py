"""What passes between a strategy and a model: messages, replies, pictures and tools."""
