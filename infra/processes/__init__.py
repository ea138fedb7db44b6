"""Worker pools, users' functions, the supervisor of stages, locks, and the limit on open files."""
