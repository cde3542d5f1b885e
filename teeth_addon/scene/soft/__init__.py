"""The tongue, the lining and the saliva line in the scene."""
