"""What a .blend keeps: the sidebar's settings, each mouth's stored result and parts, and their paths."""
