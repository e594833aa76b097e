"""How close an estimate is to the truth."""
