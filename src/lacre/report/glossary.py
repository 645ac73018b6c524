"""What each table of the report means, for a reader who meets it first there."""

from lacre.study.language import N_

TABLES = {
    "samples": N_(
        "A model always looks good on the rows that it learned from, so Lacre divides the rows "
        "into samples with different jobs. The validation sample stays sealed until the model has "
        "been chosen."
    ),
    "leaderboard": N_(
        "A candidate is one of the models that Lacre tried, and the winner is the one that it "
        "chose. These rows made the choice, so the winner's score here may be a little too good."
    ),
    "final_scores": N_(
        "These are the scores to quote. Each metric measures the same predictions in another way."
    ),
    "confusion_matrix": N_(
        "Each row of this table is what really happened, and each column is what the model "
        "predicted. The diagonal from the top left counts the right answers."
    ),
    "per_class": N_("Each class in turn is treated as the event, against all the others."),
    "slices": N_(
        "A slice is the set of rows that share one value of a column. Slices show whether the "
        "model does worse for some of them. With few rows, the intervals are wide."
    ),
    "backtest": N_(
        "A backtest replays history: the model learns from the past, predicts the next period, and "
        "moves on. The periods after the choice are the fairest evidence."
    ),
    "worst_errors": N_(
        "These are the rows that the model got most wrong. They often reveal a typing mistake, or "
        "something that the features do not capture."
    ),
}
