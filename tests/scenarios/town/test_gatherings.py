from tests.support.tool_table import use


def plan_supper(town, host, place):
    use(town, host, "host_event", title="Supper", place=place, hour=19, private=True)
    use(town, host, "invite", event="Supper", guest="Bram")
    assert town.act("Bram", "answer_invitation", accept=True).ok


def reminders(town):
    town.pass_hours(13)
    return [(event.target, event.text) for event in town.happened("reminder")]


def test_nobody_is_reminded_of_an_event_that_was_called_off(town):
    plan_supper(town, "Ada", "home")
    use(town, "Bram", "schedule", text="Buy bread", hour=19)
    use(town, "Ada", "change_name", name="Adele")
    assert use(town, "Ada", "cancel_event", event="Supper").ok
    assert reminders(town) == [("Bram", "Your calendar: Buy bread")]


def test_another_event_of_the_same_title_and_hour_keeps_its_reminders(town):
    plan_supper(town, "Ada", "home")
    plan_supper(town, "Cleo", "home")
    use(town, "Ada", "cancel_event", event="Supper")
    assert sorted(reminders(town)) == [
        ("Bram", 'Your calendar: attend "Supper" at Cleo\'s home, day 1 19:00.'),
        ("Cleo", 'Your calendar: you host "Supper" at Cleo\'s home, day 1 19:00.'),
    ]


def test_calling_off_an_event_at_home_shuts_its_guests_out_again(town):
    plan_supper(town, "Ada", "home")
    use(town, "Ada", "cancel_event", event="Supper")
    assert not town.act("Bram", "go_to", place="Ada's home").ok


def test_a_guest_of_two_events_at_home_may_still_come_to_the_one_that_is_left(town):
    plan_supper(town, "Ada", "home")
    use(town, "Ada", "host_event", title="Cards", place="home", hour=22, private=True)
    use(town, "Ada", "invite", event="Cards", guest="Bram")
    assert town.act("Bram", "answer_invitation", accept=True).ok
    use(town, "Ada", "cancel_event", event="Cards")
    assert town.act("Bram", "go_to", place="Ada's home").ok
