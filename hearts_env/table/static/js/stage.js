// Keeps one element for each card on the table, and moves it when its pose changes.

import { html, show } from "./dom.js";
import { face } from "./faces.js";
import { spoken } from "./words.js";

const PLAIN_BELOW = 76; // pixels wide
const LONGEST_FLIGHT = 900; // milliseconds

export class Stage {
  #actors = new Map();

  constructor(root) {
    this.root = root;
  }

  /** `marks(card)` gives a card's {classes, letter, tag}. */
  place(placements, marks) {
    const leaving = new Map(this.#actors);
    const arrivals = placements.filter(({ key }) => !leaving.delete(key));
    for (const [key, actor] of leaving) this.#remove(key, actor);
    for (const placement of arrivals) this.#add(placement);
    if (arrivals.length) this.root.getBoundingClientRect(); // so that they fly from where they are
    for (const placement of placements) {
      const actor = this.#actors.get(placement.key);
      actor.to = placement.to;
      actor.element.style.setProperty(
        "--delay",
        arrivals.includes(placement) ? placement.delay : 0,
      );
      dress(actor, placement, (placement.card && marks(placement.card)) || {});
      move(actor.element, placement.pose);
    }
  }

  clear() {
    this.#actors.clear();
    show(this.root);
  }

  #add({ key, card, from }) {
    const body = html("span", { class: card ? "body" : "body back" });
    const element = html(
      "button",
      { class: "card arriving", "data-card": card, tabindex: -1 },
      body,
    );
    move(element, from);
    this.root.append(element);
    this.#actors.set(key, { element, body });
  }

  #remove(key, { element, to }) {
    this.#actors.delete(key);
    if (!to) return element.remove();
    element.className = "card leaving";
    element.inert = true;
    move(element, to);
    setTimeout(() => element.remove(), LONGEST_FLIGHT);
  }
}

function move(element, { x, y, turn, width }) {
  element.style.transform = `translate(${x}px, ${y}px) rotate(${turn}deg) scale(${width / 100})`;
}

function dress(actor, { card, zone, pose, layer, winning }, { classes = [], letter, tag }) {
  const { element, body } = actor;
  const plain = pose.width < PLAIN_BELOW;
  element.className = ["card", zone, winning && "winning", ...classes].filter(Boolean).join(" ");
  element.style.zIndex = layer;
  element.disabled = zone !== "hand";
  element.ariaHidden = card ? null : "true";
  element.ariaLabel = card && [spoken(card), tag].filter(Boolean).join(", ");
  element.ariaPressed = classes.includes("picked") ? "true" : null;
  const look = [plain, letter, tag].join();
  if (!card || look === actor.look) return;
  actor.look = look;
  show(body, face(card, plain), letter && html("kbd", {}, letter), tag && html("small", {}, tag));
}
