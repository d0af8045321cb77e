"""What an operator does to a whole library: check, back up, retrain and migrate. All of it works on a live one."""
