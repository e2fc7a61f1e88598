"""The product under long use and random kills: `make soak`."""
