"""One adapter per outside program: it builds the argv and parses the output."""
