"""The stage runner, and all that touches the internals of Faust and aiokafka."""
