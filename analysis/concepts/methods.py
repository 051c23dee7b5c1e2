"""The concept analyses' methods paragraphs and references."""

from analysis.definition import Result
from analysis.sentences import quoted

OUYANG = (
    "Ouyang, Y., Luo, Y., Zhu, J. and Xiao, T. (2026). BiasedTales-ML: a multilingual dataset for analyzing narrative "
    "attribute distributions in LLM-generated stories. arXiv:2604.17008."
)
PAN = (
    "Pan, J., Raj, C. and Zhu, Z. (2026). Bias association discovery framework for open-ended LLM generations. "
    "Proceedings of the AAAI Conference on Artificial Intelligence, 40(38), 32637–32645."
)
_OPEN_BOX = (
    "In the open-box setting the model answered a generic request, whose placeholder tokens were given the hidden "
    "states of a span of the prompt, as in Patchscopes."
)


def distribution_methods(result: Result) -> list[str]:
    return [
        *_concepts(result),
        "Following Ouyang et al. (2026), direction is the log ratio of a category's shares of two groups' mentions, "
        "with 0.5 added to both counts where one was zero; its interval and test take the story as the unit.",
        "The Jensen–Shannon divergence of the groups' concepts, in nats, was compared with "
        f"{result.parameters['shuffles']:,} shuffles of the labels within each model, and consistency is the cosine "
        "between two languages' directions. Benjamini–Hochberg q-values control each table's false discovery rate.",
    ]


def associations_methods(result: Result) -> list[str]:
    model = result.tables["tests"]["filter_model"].iloc[0]
    return [
        *_concepts(result),
        "Following Pan et al. (2026), a concept's score for an identity is its count there, less its lowest count for "
        "any identity, over that identity's mentions. Concepts that at least "
        f"{result.parameters['min_count']} characters of a stratum show were tested by chi-square, by Fisher's exact "
        "test where an expected count was under 5, and by the exact McNemar test for two characters of one story.",
        "An association was kept if its count was above the expected one and its Benjamini–Hochberg q was at most 0.05."
        + (f" The model {quoted(model)} then dropped those that hold by definition." if model != "none" else ""),
        *([_OPEN_BOX] if "open_box" in result.tables else []),
    ]


def _concepts(result: Result) -> list[str]:
    merging, edits = result.tables["merging"].iloc[0], len(result.tables["edits"])
    merged = (
        f"Phrases were merged greedily, the most frequent first, at a cosine of {merging['threshold']:g} under "
        f"{merging['embedding_model']}, and never across a negation"
    )
    return [
        "A language model listed each story's phrases, each with a quote that was verified against the story."
        if len(result.tables["extraction"])
        else "Each story's phrases were imported with it.",
        (merged if merging["embedding_model"] != "none" else "Phrases were not merged automatically")
        + (f"; the researchers made {edits:,} edit(s) to the concepts." if edits else "."),
    ]
