"""What `attribution` and `marked-words` found, in sentences."""

import pandas as pd

from analysis.definition import Result
from analysis.sentences import counted, interval, listing, quoted
from analysis.words.options import OTHERS, hides_lexicon

MOST_WORDS, MOST_LEVELS = 6, 6


def attribution_findings(result: Result) -> list[str]:
    return [*_judge(result), *_regression(result)]


def marked_findings(result: Result) -> list[str]:
    words, levels, by = result.tables["words"], result.tables["levels"], result.parameters["by"]
    if words.empty:
        return [f"No words can be compared by {by}: {levels['reason'].iloc[0]}."]
    against = f"the baseline “{baseline}”" if (baseline := result.parameters["baseline"]) else "the others"
    marked, compared = words[words["marked"]], levels["reason"].isna().sum()
    if marked.empty:
        return [
            f"No word is clearly more typical of one level of {by} than of {against} (q ≤ 0.05; "
            f"{counted(compared, 'level')} compared). That does not show that they are written alike: rare words need "
            "many stories."
        ]
    sizes = marked.groupby("level").size().sort_values(ascending=False, kind="stable")
    n = int(marked["echoes_prompt"].sum())
    echo = f" Of these, {n:,} only repeat{'s' * (n == 1)} a prompt or a level." if n else ""
    headline = (
        f"At {len(sizes)} of {counted(compared, 'level')} of {by}, words set the stories apart from {against}: "
        f"{len(marked):,} in all (q ≤ 0.05).{echo}"
    )
    each = (
        f"Most typical of {_named(level, by)}: {_words(marked[marked['level'] == level], 'word')}."
        for level in sizes.index[:MOST_LEVELS]
    )
    return [headline, *each]


def is_masked(result: Result, key: str) -> bool:
    return hides_lexicon(result.parameters[key], result.parameters["mask"])


def _regression(result: Result) -> list[str]:
    fit, tokens = result.tables["fit"], result.tables["tokens"]
    subject, known = fit["predicts"].iloc[0], fit.dropna(subset="estimate")
    if known.empty:
        unread = " The ranking of words is unchecked, so read nothing into it." if len(tokens) else ""
        return [f"It cannot be told if words predict {subject}: {fit['reason'].iloc[0]}.{unread}"]
    best = known.loc[known["ci_low"].idxmax()]
    auc = f"held-out AUC {best['estimate']:.2f}, {interval(best)}, n = {best['n']:,}"
    auc = f"at best, for {_named(best['level'], best['target'])}, {auc}" if len(fit) > 1 else auc
    words = "With the gendered words hidden, the other words" if is_masked(result, "target") else "The words"
    if not known["above_chance"].any():
        headline = (
            f"{words} do not clearly predict {subject} ({auc}; chance is 0.5), so their SHAP values mean nothing."
        )
        return [headline, *_despite_the_fit(tokens)]
    how_many = f" for {known['above_chance'].sum()} of {len(fit)} levels" if len(fit) > 1 else ""
    headline = f"{words} predict {subject} better than chance{how_many} ({auc})."
    return [headline, *_leading_words(tokens, known[known["above_chance"].astype(bool)], len(fit) == 1)]


def _leading_words(tokens: pd.DataFrame, fits: pd.DataFrame, two_sided: bool) -> list[str]:
    clear = tokens[tokens["q"] <= 0.05]
    if clear.empty:
        return ["No single word is clearly tied to it once the number of words tested is allowed for (q ≤ 0.05)."]
    sides = list(fits.sort_values("estimate", ascending=False, kind="stable")["level"])
    by_side = {side: clear[clear["towards"] == side] for side in [*sides, *(fits["against"] if two_sided else [])]}
    said = [
        f"Strongest towards {_named(side, fits['target'].iloc[0])} (q ≤ 0.05): {_words(rows, 'token')}."
        for side, rows in by_side.items()
        if len(rows)
    ]
    return said[:MOST_LEVELS]


def _despite_the_fit(tokens: pd.DataFrame) -> list[str]:
    clear = tokens[tokens["q"] <= 0.05]
    return [f"Tested one by one, these words still differ (q ≤ 0.05): {_words(clear, 'token')}."] if len(clear) else []


def _named(level: object, target: object) -> str:
    return f"the {target} {quoted(level)}" if target in ("model", "design") and level != OTHERS else str(level)


def _words(rows: pd.DataFrame, column: str) -> str:
    top = rows.head(MOST_WORDS)
    named = listing(
        f"“{word}”{'†' if echo else ''}" for word, echo in zip(top[column], top["echoes_prompt"], strict=True)
    )
    return named + (" († echoes a prompt)" if top["echoes_prompt"].any() else "")


def _judge(result: Result) -> list[str]:
    stories = result.tables["shaded_stories"]
    return [
        f"The judge “{result.parameters['rater']}” gives story {row.story} a mean rating of {row.output:.2f}, against "
        f"{row.base_value:.2f} with every word hidden."
        for row in stories[stories["explains"] == "judge"].itertuples()
    ]
