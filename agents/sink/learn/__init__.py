"""Finds what need not be fetched: parameters that change nothing, and sites that yield little."""
