"""Starting and stopping WebDriverAgent, the runner that takes input on a phone."""
