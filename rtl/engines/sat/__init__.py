"""`sat-engine`: McSAT from a clause memory."""
