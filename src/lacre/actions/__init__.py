"""What a person can ask for: run, check, predict, score, history and the rest."""
