// This module shows "Remember this?". An offer lives only in this tab until the operator accepts it.

// The browser notes which offers were answered, by message and position, and none of their text.
const ANSWERED = "qwen-memstore.answeredOffers";
const MAX_ANSWERED = 500;
const MAX_SHOWN = 3;

const list = document.getElementById("offers");
const template = document.getElementById("offer");

export function showOffers(offers, stamps) {
  const answered = answeredOffers();
  const wanted = offers
    .filter((offer) => isToday(stamps[offer.message].timestamp))
    .map((offer) => ({ ...offer, id: `${stamps[offer.message].id}:${offer.rank}` }))
    .filter((offer) => !answered.includes(offer.id))
    .slice(0, MAX_SHOWN);
  // A card that stays is left alone, since the operator may be editing it.
  for (const card of [...list.children]) {
    if (!wanted.some((offer) => offer.id === card.dataset.id)) card.remove();
  }
  const shown = [...list.children].map((card) => card.dataset.id);
  list.prepend(...wanted.filter((offer) => !shown.includes(offer.id)).map(cardFor));
}

/** An accepted fact is dated today, which would make an old one look current and move its "next week". */
function isToday(timestamp) {
  return new Date(timestamp).toDateString() === new Date().toDateString();
}

function cardFor({ id, text, until, until_in_words }) {
  const card = template.content.firstElementChild.cloneNode(true);
  card.dataset.id = id;
  const form = card.querySelector("form");
  form.elements.text.value = text;
  if (until) {
    form.elements.expires_on.value = until;
    form.querySelector(".until span").textContent = until_in_words;
  } else {
    form.querySelector(".until").remove();
  }
  for (const answer of ["saved", "reset"]) form.addEventListener(answer, () => dismiss(card));
  return card;
}

function dismiss(card) {
  localStorage[ANSWERED] = JSON.stringify([...answeredOffers(), card.dataset.id].slice(-MAX_ANSWERED));
  card.remove();
  list.dispatchEvent(new Event("answered"));
}

function answeredOffers() {
  return JSON.parse(localStorage[ANSWERED] ?? "[]");
}
