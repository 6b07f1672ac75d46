"""What hides what: whole shapes, physical explanations and occlusion boundaries."""
