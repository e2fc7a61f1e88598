"""Why an app died."""
