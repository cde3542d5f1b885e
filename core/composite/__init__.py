"""Teeth put into one picture: the old ones painted out, and the new ones lit, blurred and grained to match it."""
