import lacre


def build(task, params, seed):
    from sklearn.ensemble import BaggingClassifier
    from sklearn.linear_model import LogisticRegression

    return BaggingClassifier(LogisticRegression(), random_state=seed, **params)


def f2_score(truth, predicted, weight):
    caught = weight @ (truth * predicted)
    return 5 * caught / (4 * (weight @ truth) + weight @ predicted)


bagging = lacre.Learner("bagging", ("binary", "multiclass"), build)
f2 = lacre.Metric("f2", ("binary",), True, f2_score, uses="labels", scale="unit")
