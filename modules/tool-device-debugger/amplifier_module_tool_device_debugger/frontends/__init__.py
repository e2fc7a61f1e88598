"""Front ends translate and present. They decide nothing."""
