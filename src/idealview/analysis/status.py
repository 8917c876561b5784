"""Why an estimate is missing, or how far it can be trusted."""

from enum import StrEnum, auto


class Status(StrEnum):
    """What an estimate rests on. Each member equals the word that the tables hold.

    Only `OK` says that the value and both ends of its interval can be relied on.

    Parameters
    ----------
    value : str
        A word from the `status` column of a table.

    Examples
    --------
    >>> from idealview.analysis import Status
    >>> Status("extrapolated") is Status.EXTRAPOLATED
    True
    >>> Status.OK == "ok"
    True
    """

    OK = auto()

    # A fitted curve
    NO_TRIALS = auto()
    TOO_FEW_LEVELS = auto()
    ABOVE_CRITERION = auto()
    BELOW_CRITERION = auto()
    NO_TREND = auto()
    EXTRAPOLATED = auto()
    MAY_LEVEL_OFF = auto()
    POOR_FIT = auto()
    UNBOUNDED = auto()
    NOT_CONVERGED = auto()  # also of a sampled model

    # A simulated model
    CRITERION_NOT_REACHED = auto()
    CRITERION_TOO_NEAR_CHANCE = auto()
    NO_EXTERNAL_NOISE = auto()
    OBSERVER_FAILED = auto()
    NOT_LEVELLED_OFF = auto()

    # An efficiency
    NO_MODEL_THRESHOLD = auto()
    WRONG_DIRECTION = auto()
    OWN_OBSERVER = auto()
    PARTICIPANT_NO_TRIALS = auto()
    PARTICIPANT_TOO_FEW_LEVELS = auto()
    PARTICIPANT_ABOVE_CRITERION = auto()
    PARTICIPANT_BELOW_CRITERION = auto()
    PARTICIPANT_NO_TREND = auto()
    PARTICIPANT_EXTRAPOLATED = auto()
    PARTICIPANT_MAY_LEVEL_OFF = auto()
    PARTICIPANT_POOR_FIT = auto()
    PARTICIPANT_UNBOUNDED = auto()
    PARTICIPANT_NOT_CONVERGED = auto()

    # A mean
    NO_ESTIMATE = auto()
    NO_INTERVAL = auto()
    NO_ESTIMATES = auto()
    ONE_ESTIMATE = auto()
    TOO_FEW_PARTICIPANTS = auto()
    INCOMPLETE = auto()

    # Trial by trial
    TOO_FEW_TRIALS = auto()
    TOO_FEW_ERRORS = auto()
    TOO_FEW_RIGHT = auto()
    NO_VARIATION = auto()
    ACCURACY_NOT_MATCHED = auto()
    NO_BETTER_THAN_GUESSING = auto()
    ONE_OBSERVER = auto()

    # A plan
    AT_MOST = auto()
    MODEL_ERROR_TOO_LARGE = auto()
    DISPLAY_REFUSED = auto()
    DISPLAY_UNKNOWN = auto()
    BEYOND_DISPLAY = auto()
    NEAR_DISPLAY_LIMIT = auto()

    @property
    def of_participant(self) -> "Status":
        """A fit's status as an efficiency carries it, so that it is not taken for the model's."""
        return Status.__members__.get(f"PARTICIPANT_{self.name}", self)
