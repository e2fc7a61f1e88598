"""Work that outlives a call: one supervisor process and one folder in the store."""
