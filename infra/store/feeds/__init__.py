"""The tables that users build on: results, jobs and the change feed."""
