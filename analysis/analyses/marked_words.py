from analysis.deferred import deferred
from analysis.definition import Analysis
from analysis.gender.methods import BENJAMINI
from analysis.gender.options import FILE_OPTIONS
from analysis.words.options import MarkedOptions
from analysis.words.references import DAVISON, MONROE

ANALYSIS = Analysis(
    title="Marked words",
    compute=deferred("analysis.words.marked.compute"),
    options=MarkedOptions,
    captions={
        "words": "Log-odds ratio of each word in a level's n stories against the others. p tests by story. z is the "
        "usual score, which treats words as independent and is no test.",
        "levels": "Marked words of each level, beside the number that the unsound rule z > 1.96 would give.",
        "left_out": "The stories that could not be used, and why.",
    },
    plots=deferred("analysis.words.plots.marked_plots"),
    findings=deferred("analysis.words.findings.marked_findings"),
    methods=deferred("analysis.words.methods.marked_methods"),
    references=(MONROE, DAVISON, BENJAMINI),
    file_options=FILE_OPTIONS,
    depends_on=deferred("analysis.words.dependencies.ratings_mark"),
    uses_answers=False,
    reads_answers_under=deferred("analysis.words.dependencies.targets_ratings"),
    version=2,
)
