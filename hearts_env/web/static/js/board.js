// Draws a scene on the felt, and draws it again when the window changes size.

import { byId, html } from "./dom.js";
import { measure } from "./geometry.js";
import { layOut, placeOf } from "./layout.js";
import { drawPlate } from "./plates.js";
import { CardElements } from "./cards.js";

function pin(element, { x, y }) {
  element?.style.setProperty("translate", `calc(${x}px - 50%) calc(${y}px - 50%)`);
}

export class Board {
  #felt = byId("felt");
  #cards = new CardElements(byId("cards"));
  #plates = [0, 1, 2, 3].map(() => html("div", { class: "plate pinned" }));
  #picture = null;

  /** `spreadOut` lays the other hands out so that their faces can be read. */
  constructor({ spreadOut = false } = {}) {
    this.spreadOut = spreadOut;
    this.#felt.append(...this.#plates);
    new ResizeObserver(() => this.#picture && this.draw(this.#picture)).observe(this.#felt);
  }

  /** `people` has each seat's {name, note, active}. `swept` leaves out a finished trick. */
  draw(picture) {
    const { scene, people, raised = [], swept = false, marks = () => null } = picture;
    const size = measure(this.#felt.clientWidth, this.#felt.clientHeight, this.spreadOut);
    this.#picture = picture;
    this.#felt.classList.add("dealt");
    this.#felt.classList.toggle("tall", size.tall);
    this.#felt.classList.toggle("cramped", size.tall || size.low || size.width < 900);
    this.#cards.place(layOut(scene, size, { raised, swept }), marks);
    people.forEach((person, seat) => {
      const place = placeOf(scene, seat);
      drawPlate(this.#plates[place], scene, seat, person);
      pin(this.#plates[place], size.plates[place]);
    });
    pin(byId("prompt"), { x: size.centre.x, y: size.promptY });
    pin(byId("emblem"), size.centre);
    pin(byId("pass"), size.centre);
    pin(byId("hint"), size.tool);
    byId("emblem").classList.toggle("broken", scene.hearts_broken);
  }

  clear() {
    this.#picture = null;
    this.#felt.classList.remove("dealt");
    this.#cards.clear();
  }
}

/** A probability as a card's tag. Those that round to nothing get none. */
export function oddsTag(advice, card) {
  const percent = Math.round(100 * (advice?.probabilities?.[card] ?? 0));
  return percent ? `${percent}%` : null;
}
