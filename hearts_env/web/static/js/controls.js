// Mouse, touch and keyboard, turned into the player's choices.

import { byId, keyIsTaken } from "./dom.js";

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const SHORTCUTS = { s: "open-sheet", t: "hint", n: "open-setup", "?": "open-help" };

export function listen(turn) {
  const choose = (card) => {
    turn.choose(card);
    if (turn.readyToPass) byId("pass").focus();
  };
  byId("cards").addEventListener("click", ({ target }) => {
    const card = target.closest(".hand")?.dataset.card;
    if (card) choose(card);
  });
  byId("pass").addEventListener("click", () => turn.pass());
  byId("hint").addEventListener("click", () => turn.askForHint());

  addEventListener("keydown", (event) => {
    if (keyIsTaken(event)) return;
    const key = event.key.toLowerCase();
    const [card] = (turn.scene && [...turn.lettered].find(([, letter]) => letter === key)) ?? [];
    if (event.key in STEPS && turn.scene) moveFocus(turn, STEPS[event.key]);
    else if (event.repeat)
      event.preventDefault(); // a held key must not play a second card
    else if (card) choose(card);
    else if (key in SHORTCUTS) byId(SHORTCUTS[key]).click();
    else if (key === "enter" && event.target === document.body) turn.pass();
    else return;
    event.preventDefault();
  });
}

/** The first press goes to the first or last legal card, and later ones to its neighbours. */
function moveFocus(turn, step) {
  const cards = [...turn.lettered.keys()];
  const current = cards.indexOf(document.activeElement.dataset.card);
  const legal = cards.filter((card) => !(card in turn.scene.barred));
  const card =
    current < 0 ? legal.at(step > 0 ? 0 : -1) : cards.at((current + step) % cards.length);
  document.querySelector(`.hand[data-card="${card}"]`)?.focus({ preventScroll: true });
}
