from memstore.entries import Draft


def texts(matches):
    return [match.entry.text for match in matches]


def test_a_move_points_to_the_old_home(recaller, add):
    add("I live in York.")
    add("The garden has a pond.")
    new = add("I moved to Leeds.")
    assert texts(recaller.similar(new.text, other_than=new.id)) == ["I live in York."]
    assert recaller.similar("Bees swarm.") == []


def test_at_most_three_are_shown(recaller, store):
    store.load([Draft(f"My locker is number {number}.") for number in range(30)])
    assert len(recaller.similar("My locker is number 99.")) == 3


def test_a_page_follows_what_changes_between_visits(recaller, store, add):
    store.propose([Draft("My car is blue."), Draft("Bees swarm.")])
    page = car, bees = store.find()

    def visit():
        return {entry.id: texts(recaller.similar(entry.text, other_than=entry.id)) for entry in page}

    assert visit() == {car.id: [], bees.id: []}
    old = add("My car is red.", said_on="2020-01-01")
    assert visit() == {car.id: [old.text], bees.id: []}
    store.update([old.id], text="Bees swarm often.")
    assert visit() == {car.id: [], bees.id: ["Bees swarm often."]}


def test_an_old_proposal_is_not_offered_a_later_entry_to_replace(recaller, store, add):
    current = add("We moved to Leeds.", said_on="2026-02-01")
    store.propose([Draft("I live in York.", said_on="2023-03-28")])
    proposal = store.find()[-1]
    assert recaller.similar(proposal.text, other_than=proposal.id) == []
    assert recaller.newer_than(proposal) == [current]


def test_an_entry_is_recalled_with_the_whole_chain_of_its_updates(recaller, add, recalled):
    texts = ["I take ramipril for my heart.", "I swapped ramipril for losartan.", "I stopped losartan."]
    first, *_ = map(add, texts)
    assert recalled(recaller, "What do I take for my heart?") == texts
    assert recalled(recaller, "What do I take for my heart?", standing={first.id}) == texts[1:]


def test_an_old_value_is_left_out_while_the_new_one_stands_unless_it_is_asked_for(recaller, add, recalled):
    add("I bank with Halifax.")
    standing = {add("I changed banks to Monzo.").id}
    assert recalled(recaller, "Who do I bank with?", standing=standing) == []
    assert recalled(recaller, "Who did I bank with before?", standing=standing) == ["I bank with Halifax."]


def test_a_value_that_was_restated_many_times_comes_with_its_latest(recaller, store, recalled):
    store.load([Draft(f"My monthly flat rent is {number}.") for number in range(700, 730)])
    assert "My monthly flat rent is 729." in recalled(recaller, "Is my rent 700?")
