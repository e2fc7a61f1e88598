bundle:
  name: device-debugger
  version: 0.1.0
  description: Prove that a change works in the running app, on a simulator, an iPhone or this machine.

includes:
  - bundle: device-debugger:behaviors/device-debugger
