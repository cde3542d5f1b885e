"""Following the head and the jaw through footage."""
