bundle:
  name: device-debugger-behavior
  version: 0.1.0
  description: The device_debugger tool, its agents, and a short note on when to use them.

tools:
  - module: tool-device-debugger
    source: ../modules/tool-device-debugger
    config: {}

agents:
  include:
    - device-debugger:app-verifier
    - device-debugger:ui-inspector
    - device-debugger:crash-investigator

context:
  include:
    - device-debugger:context/awareness.md
