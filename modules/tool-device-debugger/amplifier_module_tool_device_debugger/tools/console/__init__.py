"""Reading what runtimes print on a console: crashes, exceptions and warnings."""
