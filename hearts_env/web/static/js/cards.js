// Keeps one element for each card on the table, and moves it when its pose changes.

import { html, show } from "./dom.js";
import { face } from "./faces.js";
import { spoken } from "./words.js";

const PLAIN_BELOW = 76; // pixels wide
const LONGEST_FLIGHT = 900; // milliseconds

export class CardElements {
  #entries = new Map();

  constructor(root) {
    this.root = root;
  }

  /** `marks(card, placement)` gives a card's {classes, letter, tag}. */
  place(placements, marks) {
    const leaving = new Map(this.#entries);
    const arrivals = placements.filter(({ key }) => !leaving.delete(key));
    for (const [key, entry] of leaving) this.#remove(key, entry);
    for (const placement of arrivals) this.#add(placement);
    if (arrivals.length) this.root.getBoundingClientRect(); // so that they fly from where they are
    for (const placement of placements) {
      const entry = this.#entries.get(placement.key);
      entry.to = placement.to;
      entry.element.style.setProperty(
        "--delay",
        arrivals.includes(placement) ? placement.delay : 0,
      );
      decorate(entry, placement, (placement.card && marks(placement.card, placement)) || {});
      move(entry.element, placement.pose);
    }
  }

  clear() {
    this.#entries.clear();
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
    this.#entries.set(key, { element, body });
  }

  #remove(key, { element, to }) {
    this.#entries.delete(key);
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

function decorate(entry, { card, zone, pose, layer, winning }, { classes = [], letter, tag }) {
  const { element, body } = entry;
  const plain = pose.width < PLAIN_BELOW;
  element.className = ["card", zone, winning && "winning", ...classes].filter(Boolean).join(" ");
  element.style.zIndex = layer;
  element.style.setProperty("--scale", pose.width / 100);
  element.disabled = zone !== "hand";
  element.ariaHidden = card ? null : "true";
  element.ariaLabel = card && [spoken(card), tag].filter(Boolean).join(", ");
  element.ariaPressed = classes.includes("picked") ? "true" : null;
  const look = [plain, letter, tag].join();
  if (!card || look === entry.look) return;
  entry.look = look;
  show(body, face(card, plain), letter && html("kbd", {}, letter), tag && html("small", {}, tag));
}
