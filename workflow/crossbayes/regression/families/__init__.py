"""Error distributions: the `Family` contract, and one declaration for each family."""
