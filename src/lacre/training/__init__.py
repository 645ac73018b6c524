"""Fitting candidates: the plan, the budget, search, blending, thresholds and refits."""
