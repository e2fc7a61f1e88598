"""A lasting connection to idb_companion, through the fb-idb library."""
