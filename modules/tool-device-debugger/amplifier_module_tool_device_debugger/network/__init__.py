"""An app's HTTP requests: seeing, stubbing and replaying them."""
