"""Features that are read from files, in place of those that a network makes from photographs."""
