"""Reading and screening submissions, for the gate, the bridge and the rest."""
