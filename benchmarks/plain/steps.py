"""What one writes without Lacre: seven steps with scikit-learn and MLflow's defaults."""

import pickle
from pathlib import Path

FEATURES = ["popul", "TVnews", "selfLR", "ClinLR", "DoleLR", "PID", "age", "educ", "income"]


def ingest():
    import pandas as pd

    pd.read_csv("data/anes96.csv").to_parquet("source.parquet")


def clean():
    import pandas as pd

    pd.read_parquet("source.parquet").dropna(subset="vote").to_parquet("clean.parquet")


def split():
    import pandas as pd
    from sklearn.model_selection import train_test_split

    rows = pd.read_parquet("clean.parquet")
    train, rest = train_test_split(rows, test_size=0.3, stratify=rows["vote"])
    test, validation = train_test_split(rest, test_size=1 / 3, stratify=rest["vote"])
    for name, part in (("train", train), ("test", test), ("validation", validation)):
        part.to_parquet(f"{name}.parquet")


def train():
    import pandas as pd
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rows = pd.read_parquet("train.parquet")
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(rows[FEATURES], rows["vote"])
    Path("model.pkl").write_bytes(pickle.dumps(model))


def _score(sample):
    import pandas as pd
    from sklearn.metrics import log_loss

    rows, model = pd.read_parquet(f"{sample}.parquet"), pickle.loads(Path("model.pkl").read_bytes())
    Path(f"{sample}.txt").write_text(
        str(log_loss(rows["vote"], model.predict_proba(rows[FEATURES])))
    )


def evaluate():
    _score("test")


def validate():
    _score("validation")


def register():
    import mlflow

    mlflow.set_tracking_uri("sqlite:///plain.db")
    with mlflow.start_run():
        mlflow.log_metrics({n: float(Path(f"{n}.txt").read_text()) for n in ("test", "validation")})
        model = pickle.loads(Path("model.pkl").read_bytes())
        logged = mlflow.sklearn.log_model(model, name="model", registered_model_name="plain")
    mlflow.MlflowClient().set_registered_model_alias(
        "plain", "champion", logged.registered_model_version
    )


STEPS = [ingest, clean, split, train, evaluate, validate, register]

if __name__ == "__main__":
    for step in STEPS:
        step()
