"""Screenshots, recordings and comparisons of images."""
