"""The library objects in models of formats 1 and 2, turned into the model's own records.

Only the attributes that those releases stored are read, and no method of a library is called, so
an object may as well be an inert stand-in.
"""

from typing import Any

import numpy as np

from lacre.learners.scikit_learn import LINEAR, TREES
from lacre.model import encoder
from lacre.model.boosters import CatBoostFile, LightGBMFile
from lacre.model.forest import Forest
from lacre.model.linear import Linear
from lacre.model.ngrams import Components, LetterGrams

State = dict[str, Any]


def fitted(state: State) -> State:
    old, estimator = state["encoder"], state["estimator"]
    progress = getattr(estimator, "progress", 1.0) if _is_ours(estimator) else 1.0
    blocks = [
        encoder.Block(columns, _transforms(step))
        for _name, step, columns in old.transformer.transformers_
        if step != "drop"
    ]
    return state | {
        "encoder": encoder.Encoder(blocks, old.categories),
        "estimator": _estimator(estimator),
        "progress": progress,
    }


def mixture(state: State) -> State:
    layer = state.get("second_layer")
    return state | {"second_layer": None if layer is None else _lightgbm(layer)}


def _is_ours(old: Any) -> bool:
    return type(old).__module__.startswith("lacre.")


def _estimator(old: Any) -> Any:
    name, library = type(old).__name__, type(old).__module__.partition(".")[0]
    match library, name:
        case "lacre", "BoostedTrees":
            return _lightgbm(old.booster, single=True)
        case "lacre", "FittedCatBoost":
            return CatBoostFile(old.model.__getstate__()["__model"], old.categories)
        case "lacre", "FittedBooster":
            return _estimator(old.model)
        case "lightgbm", "LGBMClassifier" | "LGBMRegressor":
            return _lightgbm(old._Booster)
        case "xgboost", "XGBClassifier" | "XGBRegressor":
            from lacre.learners.xgboost import as_data

            return as_data(old) or old
        case "sklearn", _ if name in LINEAR:
            return Linear(np.array(old.coef_), np.array(old.intercept_))
        case "sklearn", _ if name in TREES:
            trees = [each.tree_.__getstate__() for each in getattr(old, "estimators_", [old])]
            return Forest.of([each["nodes"] for each in trees], [each["values"] for each in trees])
    return old


def _lightgbm(booster: Any, *, single: bool = False) -> LightGBMFile:
    return LightGBMFile(booster.__getstate__()["_handle"].encode(), single)


def _transforms(old: Any) -> list[encoder.Transform]:
    match type(old).__name__:
        case "Pipeline":
            return [each for _name, step in old.steps for each in _transforms(step)]
        case "FeatureUnion":
            return [encoder.Branches([_transforms(step) for _name, step in old.transformer_list])]
        case "FunctionTransformer":
            return [encoder.Squash()] if old.func else []
        case "SimpleImputer":
            flagged = old.indicator_.features_ if old.add_indicator else np.empty(0, int)
            return [encoder.FillBlanks(np.asarray(old.statistics_, float), flagged)]
        case "StandardScaler":
            return [encoder.Standardise(old.mean_, old.scale_)]
        case "Ranks":
            return [encoder.Ranks(old.quantiles_)]
        case "QuantileTransformer":
            return [encoder.Ranks(np.ascontiguousarray(old.quantiles_.T), pinned=True)]
        case "Levels":
            return [encoder.Levels(old.places_, None if old.most is None else old.widths_)]
        case "OrdinalEncoder":
            return [encoder.Levels([_places(codes, None) for codes in old.categories_], None)]
        case "OneHotEncoder":
            grouped = getattr(old, "_default_to_infrequent_mappings", [None] * len(old.categories_))
            places = [p - (old.drop == "first") for p in map(_places, old.categories_, grouped)]
            return [encoder.Levels(places, [int(each.max()) + 1 for each in places])]
        case "TargetEncoder":
            return [encoder.TargetMeans.of(old.categories_, old.encodings_, old.target_mean_)]
        case "DatetimeEncoder":
            return [encoder.DateParts(list(old.extracted_features_))]
        case "StringEncoder":
            return _text(old)
    raise TypeError(f"no release of Lacre stored a {type(old).__name__}")


def _places(codes: np.ndarray, grouped: np.ndarray | None) -> np.ndarray:
    places = np.full(codes.max() + 3, -1)
    places[codes + 1] = np.arange(len(codes)) if grouped is None else grouped
    return places


def _text(old: Any) -> list[encoder.Transform]:
    places = old.vectorizer_.vocabulary_
    if hasattr(old, "tsvd_"):
        loadings = np.ascontiguousarray(old.tsvd_.components_.T)
    else:
        loadings = np.eye(len(places), old.n_components_, dtype=np.float32)
    return [
        LetterGrams(sorted(places, key=places.get), old.vectorizer_._tfidf.idf_),
        Components(loadings, float(old.scaling_factor_)),
    ]
