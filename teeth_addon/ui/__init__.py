"""What the features' interfaces share: base operators and panels, the dental chart and the job runner."""
