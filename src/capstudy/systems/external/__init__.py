"""Systems that enter a study as a file of results."""
