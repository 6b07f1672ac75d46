"""The public functions: each is a whole job, from files to results."""
