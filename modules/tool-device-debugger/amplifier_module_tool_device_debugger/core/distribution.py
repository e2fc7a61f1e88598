"""The name under which this package is installed."""

DISTRIBUTION = "amplifier-module-tool-device-debugger"
