"""What the tests and the benchmarks both use. It is not installed with tidecrawl."""
