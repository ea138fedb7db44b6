"""What an operator does, as plain functions. `cli` and `web` present them."""
