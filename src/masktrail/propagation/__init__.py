"""Following labels from their keyframes through the other frames."""
