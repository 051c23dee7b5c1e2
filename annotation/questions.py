"""Words a task's questions for an item. People and judges both read the result."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from annotation.models import Item, Question
from annotation.spec.questions import QuestionSpec
from generation.wording import Levels, Wording, slots


@dataclass(frozen=True)
class AskedQuestion:
    question: Question
    text: str


def questions_for(item: Item, questions: Iterable[Question]) -> list[AskedQuestion]:
    """A question about a factor is not asked of a story that has no level of it."""
    texts = (
        (question, item.wording.get(question.key, question.rules.text)) for question in questions if question.asked
    )
    return [AskedQuestion(question, text) for question, text in texts if text is not None]


def word_questions(questions: Iterable[Question], levels: Levels, wording: Wording) -> dict[str, str | None]:
    """An item's `wording`: the texts that differ from the question's own, with None for one that is not asked."""
    worded = ((question, _word(question.rules, levels, wording)) for question in questions if question.asked)
    return {question.key: text for question, text in worded if text != question.rules.text}


def asks_anything(questions: Iterable[Question], wording: Wording) -> Callable[[Levels], bool]:
    """Whether a story with these levels would be asked at least one of the questions, if there are any."""
    specs = [question.rules for question in questions if question.asked]
    if not specs or not all(slots(spec.text) for spec in specs):
        return lambda levels: True
    return lambda levels: any(_word(spec, levels, wording) is not None for spec in specs)


def question_slots(spec: QuestionSpec) -> list[str]:
    in_cases = [slot for case in spec.cases for slot in (*case.when, *slots(case.text))]
    return [*slots(spec.text), *in_cases]


def _word(spec: QuestionSpec, levels: Levels, wording: Wording) -> str | None:
    for case in spec.cases:
        if all(wording.value(slot, levels) in wanted for slot, wanted in case.when.items()):
            return wording.fill(case.text, levels)
    return wording.fill(spec.text, levels)
