"""Sends credentials to their hosts, keeps their sessions, and keeps both out of all that is stored."""
