"""`pecia serve`: the scheduler that keeps jobs going, and the Ray jobs that it starts."""
