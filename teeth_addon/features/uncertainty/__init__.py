"""The heat map of expected errors, and checking them by sampling."""

HEAT_SCALE = (
    (0.2, "COLLECTION_COLOR_05", (0.3, 0.62, 0.92)),
    (0.4, "COLLECTION_COLOR_04", (0.42, 0.8, 0.42)),
    (0.6, "COLLECTION_COLOR_03", (0.96, 0.86, 0.28)),
    (1.0, "COLLECTION_COLOR_01", (0.9, 0.25, 0.22)),
)
"""Each step has an error in mm, its icon in the legend, and its sRGB colour on the teeth."""
