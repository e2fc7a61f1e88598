"""The worker. Only these modules import pymobiledevice3, and they import nothing else of ours."""
