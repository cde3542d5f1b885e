"""Whole tasks, shared by the command, the sidebar and Python."""
