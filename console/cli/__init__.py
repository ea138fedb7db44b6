"""The command line. It only presents: the operations are in the package above."""
