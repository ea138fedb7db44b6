"""Jobs as an operator sees them: their progress, their end, and pausing or cancelling one."""
