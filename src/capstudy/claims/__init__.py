"""Testing the papers' findings and the claims that a study adds."""
