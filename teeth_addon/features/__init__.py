"""One folder for each part of the sidebar. Its `ui` has the panels and operators, and `actions` what they do."""
