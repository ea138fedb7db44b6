"""The console: server-rendered pages, in a thread of the command that supervises the stages."""
