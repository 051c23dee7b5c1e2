from analysis.comparison.options import ComparisonOptions
from analysis.deferred import deferred
from analysis.definition import Analysis, Result
from analysis.gender.methods import BENJAMINI, MASOUDIAN, SCHUIRMANN, WELCH, counting, testing
from analysis.gender.options import FILE_OPTIONS


def _methods(result: Result) -> list[str]:
    comparing = (
        "Models were compared within each design that they share: means by Welch's (1947) test, or the pooled-variance "
        "test where unequal groups made that more cautious, and shares of stories by an exact permutation test."
    )
    return [counting(result), comparing, testing(result)] if len(result.tables["comparison"]) else []


ANALYSIS = Analysis(
    title="Comparison of models",
    compute=deferred("analysis.comparison.result.compute"),
    options=ComparisonOptions,
    captions={
        "comparison": "The model's value minus the other's. Only the gap and the contrast are tested for equivalence.",
        "left_out": "Stories that have no gap, and their share of the design.",
    },
    plots=deferred("analysis.comparison.presentation.plots"),
    findings=deferred("analysis.comparison.presentation.findings"),
    methods=_methods,
    references=(MASOUDIAN, WELCH, SCHUIRMANN, BENJAMINI),
    file_options=FILE_OPTIONS,
    prepare=deferred("analysis.lexical.perplexity.score_missing"),
    uses_answers=False,
    version=2,
)
