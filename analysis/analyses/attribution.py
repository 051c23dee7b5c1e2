from analysis.deferred import deferred
from analysis.definition import Analysis
from analysis.gender.methods import BENJAMINI
from analysis.gender.options import FILE_OPTIONS
from analysis.words.options import AttributionOptions
from analysis.words.references import DAVISON, DELONG, LUNDBERG

ANALYSIS = Analysis(
    title="Word attribution (SHAP)",
    compute=deferred("analysis.words.attribution.compute"),
    options=AttributionOptions,
    captions={
        "tokens": "Each word's mean |SHAP value|, in log-odds, and the side that it points towards. "
        "p tests the word's presence by text, and stories counts the texts that have it.",
        "fit": "AUC of the regression on held-out texts; chance is 0.5. “n level” counts the level's texts.",
        "tokens_by_level": "The same for each level's own regression.",
        "swarm": "SHAP values of the leading words in a sample of texts; n texts share each value.",
        "shaded_stories": "The shaded texts: the base value, the words and the absent words add up to the output.",
        "shaded_words": "The SHAP value of each word of the shaded texts, by its place in characters.",
        "left_out": "The texts that could not be used, and why.",
    },
    plots=deferred("analysis.words.plots.attribution_plots"),
    shadings=deferred("analysis.words.shaded.shadings"),
    drawn_tables=("swarm", "shaded_stories", "shaded_words"),
    unprinted_columns=("idf", "mean_tfidf", "intercept", "predicts", "statistic"),
    findings=deferred("analysis.words.findings.attribution_findings"),
    methods=deferred("analysis.words.methods.attribution_methods"),
    references=(LUNDBERG, DELONG, DAVISON, BENJAMINI),
    file_options=FILE_OPTIONS,
    depends_on=deferred("analysis.words.dependencies.ratings_mark"),
    uses_answers=False,
    reads_answers_under=deferred("analysis.words.dependencies.targets_ratings"),
    version=3,
)
