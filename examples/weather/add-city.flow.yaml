# Replay it with `device-debugger run_flow add-city`, or with `pytest --flows`.
version: 1
goal: A city can be added
launch: {} # builds the project in this folder
steps:
  - tap: Add city
  - type_text: {selector: search, text: Lisbon}
  - tap: Save
expect:
  - log: added Lisbon
  - visible: city-Lisbon
