"""One element model, and the readers of each driver's tree."""
