// Draws a scene on the felt, and draws it again when the window changes size.

import { byId, html } from "./dom.js";
import { measure } from "./geometry.js";
import { layOut, placeOf } from "./layout.js";
import { drawPlate } from "./plates.js";
import { CardElements } from "./cards.js";

const SHORT_SCREEN = matchMedia("(max-height: 500px)"); // as in the style sheets

function pin(element, { x, y, room }) {
  element?.style.setProperty("translate", `calc(${x}px - 50%) calc(${y}px - 50%)`);
  if (room) element?.style.setProperty("--room", `${room}px`);
}

export class Board {
  #felt = byId("felt");
  #cards = new CardElements(byId("cards"));
  #plates = [0, 1, 2, 3].map((place) =>
    html("div", { class: "plate pinned", "data-place": place }),
  );
  #picture = null;

  /** `spreadOut` lays the other hands out so that their faces can be read. */
  constructor({ spreadOut = false } = {}) {
    this.spreadOut = spreadOut;
    this.#felt.append(...this.#plates);
    new ResizeObserver(() => this.#picture && this.draw(this.#picture)).observe(this.#felt);
  }

  /**
   * `people` has each seat's {name, note, active, won}. `swept` leaves out a finished trick, and
   * `tagged` is a seat whose cards need room for tags.
   */
  draw(picture) {
    const { scene, people, raised = [], swept = false, tagged, marks = () => null } = picture;
    const shape = { spreadOut: this.spreadOut, short: SHORT_SCREEN.matches };
    const size = measure(this.#felt.clientWidth, this.#felt.clientHeight, shape);
    this.#picture = picture;
    this.#felt.classList.add("dealt");
    this.#felt.classList.toggle("tall", size.tall);
    this.#felt.classList.toggle("low", size.low);
    this.#felt.classList.toggle("cramped", size.tall || size.low || size.width < 900);
    this.#cards.place(layOut(scene, size, { raised, swept, tagged }), marks);
    people.forEach((person, seat) => {
      const place = placeOf(scene, seat);
      drawPlate(this.#plates[place], scene, seat, person);
      pin(this.#plates[place], size.plates[place]);
    });
    pin(byId("prompt"), { x: size.centre.x, y: size.promptY });
    for (const id of ["emblem", "pass", "passes"]) pin(byId(id), size.centre);
    pin(byId("standings"), { ...size.seats[0], room: size.handWidth });
    this.#felt.style.setProperty("--prompt-y", `${size.promptY}px`);
    for (const tool of this.#felt.querySelectorAll(".tool")) pin(tool, size.tool);
    byId("emblem").classList.toggle("broken", scene.hearts_broken);
  }

  clear() {
    this.#picture = null;
    this.#felt.classList.remove("dealt");
    this.#cards.clear();
  }
}

const LEGENDS = {
  points: "Tags: points lost in this hand",
  win: "Tags: % lost from the chance of winning the match",
  probabilities: "Tags: its chance of choosing each",
};

/** Says what an adviser's tags mean, if it gives any. */
export function adviceLegend(advice) {
  const kind = advice?.values ? advice.unit : advice?.probabilities && "probabilities";
  return kind && html("small", {}, " ", LEGENDS[kind]);
}

/**
 * A card's cost, or else its probability unless that rounds to nothing. A card that a noisy second
 * look puts above the judge's choice costs nothing.
 */
export function adviceTag(advice, card, { narrow = false } = {}) {
  if (advice?.values && card in advice.values) {
    const cost = Math.max(-advice.values[card], 0);
    if (cost < 0.05) return "0";
    // A tag has room for three characters, or two on a narrow card.
    if (narrow && cost < 0.95) return cost.toFixed(1).slice(1);
    return cost.toFixed(narrow || cost >= 9.95 ? 0 : 1);
  }
  const percent = Math.round(100 * (advice?.probabilities?.[card] ?? 0));
  return percent ? `${percent}%`.slice(0, 3) : null; // 100 has no room for its sign
}
