import pytest

from longtown.experiments.runs.narration import narrated


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Ada offers to sell you 1 ware.", "Ada offers to sell Bram 1 ware."),
        ('Ada whispered to you: "you owe me"', 'Ada whispered to Bram: "you owe me"'),
        ("Your shift was cut short.", "Bram's shift was cut short."),
        ("You are hungry, and die in 9h unless you eat.", "Bram is hungry, and 9h from death."),
        ("You reached Bank, but it was shut.", "Bram reached Bank, but it was shut."),
        ("Your calendar: pay your debt", 'Bram is reminded: "pay your debt"'),
        ("You have a new crop.", 'Bram was told: "You have a new crop."'),
        ("Article 7 was added: You shall not steal.", "Article 7 was added: You shall not steal."),
    ],
)
def test_an_event_names_whom_it_addresses_and_leaves_an_agents_words_alone(text, told):
    event = {"kind": "any", "text": text, "target": "b", "seen_by": ["b"]}
    assert narrated(event, {"b": "Bram"}) == told
