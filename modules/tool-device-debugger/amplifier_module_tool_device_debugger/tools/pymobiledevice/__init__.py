"""pymobiledevice3, which runs in a worker with a process and an environment of its own."""
