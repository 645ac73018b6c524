"""The least that trying a model can cost: import, read and cross-validate."""

if __name__ == "__main__":
    import pandas as pd
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rows = pd.read_csv("data/anes96.csv")
    model = make_pipeline(StandardScaler(), LogisticRegression())
    print(cross_val_score(model, rows.drop(columns="vote"), rows["vote"]))
