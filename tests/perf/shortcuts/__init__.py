"""What a study of shortcuts needs: a run's own problems, and classifiers scored on unseen ones."""

from pytest_spatial.core.case import Case

PROBLEMS = 2000


def problems(benchmark, level, count=PROBLEMS, seed="0"):
    """The problems that a run with this seed is given."""
    return [Case(benchmark, "", "", {}, level, 0, index, seed).problem() for index in range(count)]


def classifiers():
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MaxAbsScaler
    from sklearn.tree import DecisionTreeClassifier

    return {
        "linear": make_pipeline(MaxAbsScaler(), LogisticRegression(max_iter=300)),
        "tree": DecisionTreeClassifier(max_depth=8, min_samples_leaf=10, random_state=0),
        "boosted trees": HistGradientBoostingClassifier(max_iter=50, random_state=0),
    }


def held_out(rows, labels, folds=4):
    """Each classifier's accuracy, with every row predicted by a fit that has not seen it.

    A row is a dict of features; one that it lacks is 0. The folds are runs of neighbouring rows,
    so the questions of one problem stay together if they are listed together.
    """
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.model_selection import KFold, cross_val_score

    features = DictVectorizer(sparse=False).fit_transform(rows)
    return {
        name: cross_val_score(classifier, features, labels, cv=KFold(folds)).mean()
        for name, classifier in classifiers().items()
    }


def report(title, scores):
    print(f"\n{title}")
    for name, score in scores.items():
        print(f"| {name} | {score:.3f} |", flush=True)
