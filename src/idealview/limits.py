"""The largest inputs that idealview accepts. docs/limits.md lists them for users."""

from idealview.errors import InputError

PIXELS = 2048  # along one side of an image
FRAME_PIXELS = 16_384  # along one side of a frame that has grown to hold a jittered wire
OBJECTS = 1000
VIEWS = 100_000  # in one set
TEMPLATES = 2**21  # objects × views × warps × positions, in one observer
RBF_VIEWS = 1000
TUNED_COMBINATIONS = 1000  # of one observer's options
GENERATED_VERTICES = 32
VERTICES = 1000
MESH_FACES = 500_000
MESH_VERTICES = 3 * MESH_FACES
SESSION_TRIALS = 100_000
SIMULATION_TRIALS = 10_000_000
DRAWN_VALUES = 2**30  # pixels or coordinates, in one call of `draw_trials`
PLAN_RUNS = 100_000
SWEEP_CELLS = 10_000
PLOT_GROUPS = 100
TABLE_ROWS = 2_000_000
TABLE_CELLS = 20_000_000
NUMBER_ROWS = 10_000  # in a file of bare numbers: a wire, or a photometer's readings
MAGNITUDE = 1e50  # of a number in a table, and of its inverse: their products stay finite

SETTINGS_BYTES = 4 * 2**20  # a study, rig or wire file
HEADER_BYTES = 100 * 2**20  # session.json, which spells out a study one number to a line
TABLE_BYTES = 200 * 2**20  # for a workbook, once unpacked
MESH_BYTES = 200 * 2**20
VIEW_FILE_BYTES = 16 * 2**30  # a .npy file, which is read piece by piece
VIEW_FOLDER_BYTES = 2**30  # all of a study's pictures as float32, which are held in memory
SESSION_VIEW_BYTES = 4 * 2**30  # the clean views of one set, as float32


def check(count: int, limit: int, what: str, remedy: str) -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        raise InputError(f"{count:,} {what} is past the limit of {limit:,}. {remedy}")
