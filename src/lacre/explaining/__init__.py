"""What a model rests on: importance, effects and reasons."""
