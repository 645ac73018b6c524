"""What each metric and each table of the report means, for a reader who meets it first there."""

from lacre.study.language import N_

METRICS = {
    "accuracy": N_("The share of rows that were put in the right class. Higher is better."),
    "balanced_accuracy": N_(
        "The share of each class that was named correctly, averaged so that a rare class counts "
        "as much as a common one. Higher is better."
    ),
    "precision": N_(
        "Of the rows that the model flagged, the share that was right. Higher is better."
    ),
    "recall": N_("Of the real events, the share that the model caught. Higher is better."),
    "specificity": N_(
        "Of the rows without the event, the share that was left unflagged. Higher is better."
    ),
    "f1": N_("One number for precision and recall together. It is high only when both are."),
    "mcc": N_(
        "How closely the predicted classes follow the real ones: 0 is chance and 1 is perfect."
    ),
    "roc_auc": N_(
        "The chance that a row with the event gets a higher probability than a row without it. "
        "Guessing gives 0.5, and 1 is perfect."
    ),
    "average_precision": N_(
        "How near the top the events come when the rows are sorted by probability. Guessing gives "
        "the share of events, and 1 is perfect."
    ),
    "log_loss": N_(
        "A penalty for wrong probabilities, which is heaviest when the model is both sure and "
        "wrong. Lower is better, and 0 is perfect."
    ),
    "brier": N_(
        "The average squared gap between the probability and what happened. Lower is better."
    ),
    "mse": N_("The average of the squared errors. Lower is better."),
    "rmse": N_(
        "The typical size of an error, in the target's own units, with large errors counting "
        "extra. Lower is better."
    ),
    "mae": N_("The average size of an error, in the target's own units. Lower is better."),
    "mean_error": N_(
        "The prediction minus the actual value, on average. Above 0, the model predicts too much."
    ),
    "r2": N_(
        "The share of the target's variation that the model accounts for. Guessing the average "
        "gives 0, and 1 is perfect."
    ),
    "rmsle": N_(
        "The typical error as a ratio: 0.7 means that predictions are off by a factor of about "
        "two. Lower is better."
    ),
    "precision_at_top": N_(
        "Of the rows selected in each group, the share that was right. Higher is better."
    ),
    "recall_at_top": N_(
        "Of the real events, the share that was among the selected rows. Higher is better."
    ),
}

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
