"""Worker pools, users' functions, the supervisor of stages, and locks."""
