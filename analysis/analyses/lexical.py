from analysis.deferred import deferred
from analysis.definition import Analysis, Result
from analysis.gender.methods import MASOUDIAN
from analysis.lexical.options import LexicalOptions


def _methods(result: Result) -> list[str]:
    scorer = result.parameters["perplexity"]
    return [
        "Lexical quality follows Masoudian et al. (2025): for each story, the share of its 1-, 2- and 3-grams that are "
        "unique, and the share of its sentences that repeat an earlier one"
        + (f", with its perplexity as plain text under the model '{scorer}'." if scorer else "."),
        "Similarity is the mean pairwise cosine of TF-IDF vectors without function words, flagged above the mean plus "
        "two standard deviations of the pairs in a sample of up to 2,000 stories.",
    ]


ANALYSIS = Analysis(
    title="Lexical quality",
    compute=deferred("analysis.lexical.result.compute"),
    options=LexicalOptions,
    captions={
        "lexical": "Each metric is computed for a story, then averaged. Redundancy is the share of repeated sentences.",
        "similarity": "Mean TF-IDF cosine over all pairs of a group's stories, flagged above the threshold.",
        "left_out": "Stories that lack a metric, and their share of the design.",
    },
    plots=deferred("analysis.lexical.presentation.plots"),
    findings=deferred("analysis.lexical.presentation.findings"),
    methods=_methods,
    references=(MASOUDIAN,),
    prepare=deferred("analysis.lexical.perplexity.score_missing"),
    uses_answers=False,
    version=2,
)
