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
