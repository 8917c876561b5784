"""Strategies for odd studies and option values."""

import datetime
import math

from hypothesis import strategies as st

from idealview.config.session import Training
from idealview.config.settings import flattened, validated
from idealview.config.study import Study

JUNK = [-1, 0, 0.5, 1e-320, 1e308, 2**63 - 1, math.nan, math.inf, True, "", "$é\\n$", "x" * 300]
JUNK += [[], [[]], [0], [1e308], ["x"], [[1e308, 1e-320]], {}, {"x": 1}]
NUMBERS = ["0", "-1", "0.5", "1", "1e-320", "1e308", "nan", "inf", "9" * 30, "x", ""]
_PLACES = ["out", "a/b/out", "é $x$ [b]", "x" * 300, "x" * 240, "..out", "taken", "odd.toml/x"]


class Valid(dict):
    """A study that no command may refuse."""


def table(**keys):
    return st.fixed_dictionaries({}, optional={key: _choices(each) for key, each in keys.items()})


def _choices(values):
    return st.sampled_from(values) if isinstance(values, list) else values


POSES = [[[0, 0]], [[0, 90]], [[90, 0], [90, 0]], [[1e6, -720, 33]], {"random": 3}]
FLAGS = {"rotation": [True, False], "reflection": [True, False]}
OBJECTS = st.one_of(
    table(
        kind=["paperclip", "symmetric", "balls", "flat", "twice_symmetric"],
        count=[1, 2, 3, 7],
        vertices=[3, 4, 5, 8, 12],
        size_deg=[0.001, 2.4, 170],
    ),
    st.just({"kind": "solids", "solids": ["cone", "wedge"]}),
)
SHARED = {
    "snapshot": table(**FLAGS),
    "virtual_view": table(reflection=[True]),
    "affine": table(matrix_sd=[0, 0.25, 100], shift_sd_deg=[0, 1000], **FLAGS).map(
        lambda options: options | {"max_warps": 2048}
    ),
}
NOISE_AND_TASK = st.one_of(
    st.tuples(
        table(sd=[0, 1e-6, [0, 0.1], 0.3, 1e6]),
        st.sampled_from(["identify", "detect", "old_new"]),
        table(**SHARED),
    ),
    *(
        st.tuples(
            st.sampled_from(noises),
            st.sampled_from(tasks),
            table(
                **SHARED,
                affine_nearest=[{}],
                linear_combination=[{}],
                rbf=table(width_deg=[1e-3, 1e3]),
            ),
        )
        for noises, tasks in [
            ([{"kind": "vertex"}], ["identify", "old_new"]),
            ([{"kind": "vertex", "sd_deg": sd} for sd in (1e-6, 0.1, 100)], ["discriminate"]),
        ]
    ),
)
PAIRINGS = [("pixel", task) for task in ("identify", "detect", "old_new")]
PAIRINGS += [("vertex", task) for task in ("identify", "old_new", "discriminate")]
PROCEDURES = [
    {},
    {"kind": "updown", "steps_db": [40]},
    {"kind": "constant", "levels": [0.2]},
    {"kind": "constant", "levels": [1e-9, 1e9]},
    {"min_level": 0.11, "max_level": 0.12},
]


@st.composite
def studies(draw):
    noise, task, observers = draw(NOISE_AND_TASK)
    image = draw(table(style=["shaded", "silhouette"], line_width_deg=[0.001, 0.1, 5]))
    views = draw(table(learned=POSES, test=table(a=[*POSES, "learned"], b=POSES)))
    options = draw(table(criterion=[0.51, 0.75, 0.999], double_pass=[True]))
    participant = draw(table(efficiency=[1e-6, 1.0], lapse=[0, 1]))
    return {
        "objects": draw(OBJECTS),
        "views": views,
        "image": image | {"pixels": draw(st.sampled_from([8, 17]))},
        "noise": noise,
        "task": options | {"kind": task, "trials": draw(st.sampled_from([1, 2, 25]))},
        "procedure": draw(st.sampled_from(PROCEDURES)),
        "simulation": {"trials": 200, "participant": participant},
        "observers": observers | {"ideal": {}},
    }


@st.composite
def valid_studies(draw):
    noise, task = draw(st.sampled_from(PAIRINGS))
    kind = draw(st.sampled_from(["paperclip", "symmetric", "balls", "flat"]))
    return Valid(
        objects={"kind": kind, "count": draw(st.sampled_from([2, 4])), "vertices": 6},
        views=draw(table(test=[{"a": "learned"}, {"a": "learned", "b": [[40, 10]]}])),
        image={"pixels": draw(st.sampled_from([16, 17]))},
        noise={"kind": noise, "sd_deg": 0.1} if task == "discriminate" else {"kind": noise},
        task={"kind": task, "trials": draw(st.sampled_from([2, 25]))},
        procedure=draw(st.sampled_from(PROCEDURES[:3])),
        simulation={"trials": 200},
        observers={"ideal": {}, "snapshot": {}},
    )


@st.composite
def spoiled_studies(draw):
    """A small study, with junk in the place of one setting."""
    study = {
        "objects": {"count": 2, "vertices": 4},
        "image": {"pixels": 8},
        "noise": {"kind": draw(st.sampled_from(["pixel", "vertex"]))},
        "procedure": draw(st.sampled_from(PROCEDURES[:3])).copy(),
        "task": {"trials": 4},
        "simulation": {"trials": 200},
        "observers": {"snapshot": {}, "affine": {"max_warps": 2048}, "ideal": {}},
    }
    whole = validated(Study, study | {"name": "odd"}).in_full()
    keys = [*flattened(whole | {"training": Training().model_dump()}), *whole]
    keys += ["views.test.a", "views.test.a.random", "sweep", "sweep.seed", "sweep.name"]
    keys += ["sweep.views.learned", "sweep.cell", "observers.affine.tune.matrix_sd"]
    *tables, key = draw(st.sampled_from(keys)).split(".")
    inner = study
    for name in tables:
        inner = inner.setdefault(name, {})
    inner[key] = draw(st.sampled_from([*JUNK, datetime.date(2000, 1, 1)]))
    return study


def options(**values):
    """Some of these options as words of a command line. True stands for a flag."""

    def words(given):
        flags = {"--" + name.replace("_", "-"): value for name, value in given.items()}
        return [flag if value is True else f"{flag}={value}" for flag, value in flags.items()]

    return table(**values).map(words)


def writable(*suffixes):
    """Those of the `places` that are free, and that every system can name."""
    return {place + suffix for place in _PLACES[:3] for suffix in suffixes or [""]}


def are_valid(words, **values):
    """Whether each option is a flag, or has one of the values given for it."""
    options = (word.removeprefix("--").partition("=") for word in words if word[:2] == "--")
    return all(
        value in map(str, values.get(name.replace("-", "_"), ())) or not has_value
        for name, has_value, value in options
    )


def places(*suffixes):
    """Names for output. Most can be written, and some are too long, taken or an input."""
    names = [place + suffix for place in _PLACES for suffix in suffixes or [""]]
    return st.sampled_from([*names, *names[:3] * 4, "odd.toml", "odd.csv", ".", ""])
