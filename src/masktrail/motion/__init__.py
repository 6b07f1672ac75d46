"""Where things went: windows on a frame, dense flow, affine fits and template search."""
