"""Cues learn from labelled cells and say, for other cells, how well one label fits.

Their answers are planes of log-odds or of errors: the label's cost against all the others.
"""
