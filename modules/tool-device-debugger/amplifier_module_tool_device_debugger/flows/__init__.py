"""Recording calls, saving them as a flow, replaying it, and reporting on a run."""
