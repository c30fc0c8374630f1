// Mouse, touch and keyboard, turned into the player's choices.

import { byId, keyIsTaken } from "./dom.js";
import { notify } from "./notices.js";

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const SHORTCUTS = { s: "open-sheet", t: "hint", n: "open-setup", "?": "open-help" };
const DOUBLE_TAP = { milliseconds: 400, pixels: 14 };

let lastClick = null; // the last one that did something

export function listen(turn) {
  const choose = (card) => {
    const taken = turn.choose(card);
    if (turn.readyToPass) byId("pass").focus();
    return taken;
  };
  ignoreStrayPresses(turn);
  addEventListener("click", dropFocus, { capture: true });
  byId("cards").addEventListener("click", ({ target }) => {
    const element = target.closest(".hand");
    if (element && !choose(element.dataset.card)) lastClick = null;
  });
  byId("pass").addEventListener("click", () => turn.pass());
  byId("hint").addEventListener("click", () => turn.askForHint());

  addEventListener("keydown", (event) => {
    if (keyIsTaken(event)) return;
    const key = event.key.toLowerCase();
    const [card] = (turn.scene && [...turn.lettered].find(([, letter]) => letter === key)) ?? [];
    if (event.key in STEPS && turn.scene) moveFocus(turn, STEPS[event.key]);
    else if (event.repeat)
      return; // a held key must not play a second card
    else if (card) choose(card);
    else if (key in SHORTCUTS) byId(SHORTCUTS[key]).click();
    else if (key === "enter" && event.target === document.body) turn.pass();
    else return;
    event.preventDefault();
  });
}

/** A clicked card or button would take the next Enter, with no ring to show why. */
function dropFocus({ target, detail }) {
  if (detail && !target.closest("dialog")) target.closest("button")?.blur();
}

/** One gesture does one thing, whichever card or button its first half has put in the way. */
function ignoreStrayPresses(turn) {
  let press = {};
  const first = (type, listener) => addEventListener(type, listener, { capture: true });
  first("pointerdown", ({ pointerType }) => {
    press = { byMouse: pointerType === "mouse", inDialog: document.querySelector("dialog[open]") };
  });
  first("click", (event) => {
    const { target, detail, timeStamp, x, y } = event;
    if (!detail) return; // it came from a key
    const near = lastClick && Math.hypot(x - lastClick.x, y - lastClick.y) < DOUBLE_TAP.pixels;
    // Only a mouse's double clicks are counted by every browser.
    const soon = press.byMouse
      ? detail > 1
      : timeStamp - lastClick?.timeStamp < DOUBLE_TAP.milliseconds;
    const [button, card] = [target.closest("button"), target.closest(".hand")];
    if (button && ((near && soon) || (card && press.inDialog))) {
      event.preventDefault();
      event.stopPropagation();
      if (card && near && soon && turn.open && card !== lastClick.button)
        notify("A double click counts once.");
    }
    lastClick = { button, timeStamp, x, y };
  });
  first("keydown", (event) => {
    const presses = event.key === "Enter" || (event.key === " " && event.target.closest("button"));
    if (event.repeat && presses) event.preventDefault();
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
