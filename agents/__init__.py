"""One package a stage: a thin agent.py for wiring, the rest logic that knows no Kafka."""
