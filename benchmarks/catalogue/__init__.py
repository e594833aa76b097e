"""Every method, timed beside its peers and beside another checkout."""
