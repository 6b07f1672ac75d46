"""Formats that show the pictures: cut-outs, mattes and the overlay."""
