"""The options that the gender analyses share."""

from pydantic import Field

from studies.spec import Key, Spec, Text

DEFAULT_FACTOR = "attribute"
TIER_NAMES = {"pronouns": "pronouns", "nouns": "pronouns and nouns", "names": "pronouns, nouns and names"}
FILE_OPTIONS = {"lexicon": tuple(TIER_NAMES)}


class GenderOptions(Spec):
    lexicon: Text = Field(
        default="names", description="pronouns, nouns or names, from the built-in lexicon; or a table of word,gender."
    )
    by: Key = Field(default=DEFAULT_FACTOR, description="The factor whose levels are compared.")
    baseline: Key | None = Field(default=None, description="A design, or a level of that factor.")
    margin: float = Field(
        default=0.1,
        gt=0,
        le=2,
        description="The largest difference in gap that counts as none, in tests of equivalence.",
    )
