"""Judges that share no code with the solvers: optimality conditions, exact laws, enumeration."""
