"""What explaining costs, in CPU time, for a default run on a table of your choice.

    python benchmarks/explaining.py TABLE TARGET

Three reasons for 10,000 rows may cost 30 times a plain prediction of them, and the explanations
and the report together a fifth of the run.
"""

import os
import sys
import tempfile
import time

import pandas as pd


def timed(function, spent):
    def call(*arguments, **keywords):
        start = time.process_time()
        value = function(*arguments, **keywords)
        spent.append(time.process_time() - start)
        return value

    return call


def main(path, target):
    import lacre
    from lacre.explaining.reasons import Reasoner
    from lacre.records.registry import Registry
    from lacre.runs import results
    from lacre.stages import evaluate, register

    explaining, reporting, running, predicting, reasoning = [], [], [], [], []
    evaluate.explain = timed(evaluate.explain, explaining)
    register.background_of = timed(register.background_of, explaining)
    results.publish = timed(results.publish, reporting)
    study = lacre.Study(data={"source": path}, target=target)
    result = timed(lacre.run, running)(study)
    version = Registry(study.name).load(result.model_version)
    rows, model = pd.read_csv(path).sample(10_000, replace=True, random_state=0), version.model

    def reasons():
        Reasoner(model, version.background).reasons(model.typed(rows)[0], 3)

    for _ in range(3):
        timed(model.predict, predicting)(rows)
    timed(reasons, reasoning)()
    share, ratio = sum(explaining + reporting) / running[0], 1 + reasoning[0] / min(predicting)
    print(f"winner: {result.winner}; run: {running[0]:.1f} s")
    print(f"explanations {sum(explaining):.1f} s and report {sum(reporting):.1f} s: {share:.0%}")
    print(f"predict {min(predicting):.2f} s; with three reasons, {ratio:.1f} times that")
    return share > 1 / 5 or ratio > 30


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["LACRE_HOME"] = home
        sys.exit(main(*sys.argv[1:]))
