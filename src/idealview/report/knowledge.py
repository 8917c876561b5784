"""What each observer knows, in words."""

from idealview.config.study import Study

_KNOWS = {
    "snapshot": "the learned views",
    "affine": "the learned views, and how 2D affine maps change them",
    "virtual_view": "the learned views, and the virtual views that they would have if symmetric",
    "affine_nearest": "the learned views, under any 2D affine map",
    "linear_combination": "the three-dimensional span of each object's views",
    "rbf": "the learned views, interpolated by Gaussian units",
}
_ALSO_KNOWS = {"reflection": "their mirror images", "rotation": "their turns in the image plane"}
_POSES = {
    "session": "the poses of all the test sets, but not which set a trial is from",
    "tested": "the poses of each trial's own test set",
    "uniform": "nothing of the poses",
}


def knowledge(study: Study, observer: str) -> str:
    """What an observer knows; empty for a user's own."""
    options = study.observer(observer).values
    if observer == "ideal":
        poses = _POSES[options["poses"]]
        if len(study.views.tested) == 1 and options["poses"] != "uniform":
            poses = "how the test poses are drawn"
        depth = "; it is also given the vertices' relative depths" if _has_depth(study) else ""
        return f"the objects in full, and {poses}{depth}"
    if observer not in _KNOWS:
        return ""
    extras = [words for key, words in _ALSO_KNOWS.items() if options.get(key)]
    return ", with ".join([_KNOWS[observer], " and ".join(extras)]) if extras else _KNOWS[observer]


def is_ceiling(study: Study) -> bool:
    """Whether nobody can beat `ideal` over a whole session."""
    is_shaded = study.noise.kind == "vertex" and study.image.style == "shaded"
    knows_poses = study.observer("ideal").values["poses"] != "uniform" or all(
        each == "uniform" for each in study.views.tested.values()
    )
    return knows_poses and (_has_depth(study) or not is_shaded)


def is_ceiling_of_each_set(study: Study) -> bool:
    is_told = study.observer("ideal").values["poses"] == "tested"
    return is_ceiling(study) and (is_told or len(study.views.tested) == 1)


def _has_depth(study: Study) -> bool:
    depth = study.observer("ideal").values["depth"]
    return study.noise.kind == "vertex" and (
        study.image.style == "shaded" if depth is None else depth
    )
