// The server sends each state as soon as it exists. This plays them out at a human pace.

import { announceMoon, notify } from "./notices.js";
import { nameAt } from "./people.js";
import { pause } from "./settings.js";
import { sound } from "./sound.js";

export class Playback {
  #queue = [];
  #shown = null;
  #running = false;
  #epoch = 0; // changes on a reset, which abandons whatever is being played out

  /** `page` has clear(), and draw, rest, summarise, hasRead and markRead, which take a table. */
  constructor(page) {
    this.page = page;
  }

  add(table) {
    const latest = this.#queue.at(-1) ?? this.#shown;
    if (latest?.match?.number !== table.match?.number) this.reset();
    this.#queue.push(table);
    if (!this.#running) this.#run();
  }

  /** Show the next state as it is, with no lead-up. */
  reset() {
    this.#epoch++;
    this.#queue = [];
    this.#shown = null;
    this.#running = false;
    this.page.clear();
  }

  async #run() {
    const epoch = this.#epoch;
    this.#running = true;
    while (this.#queue.length) {
      const before = this.#shown;
      this.#shown = this.#queue.shift();
      for (const wait of this.#steps(before, this.#shown)) {
        await wait;
        if (epoch !== this.#epoch) return;
      }
    }
    this.#running = false;
    this.page.rest(this.#shown);
  }

  /** Yields whatever must be waited for on the way from one state to the next. */
  *#steps(before, table) {
    const [old, scene] = [before?.match?.scene, table.match?.scene];
    if (old?.number !== scene?.number) {
      this.page.draw(table, { swept: scene.taker !== null });
      yield pause(scene.plays.length ? 350 : 900); // until the cards have landed
    }
    if (!before) {
      // The last hand to be scored, which may be the end of the match before this one.
      const scored = table.match?.sheet.length ? table : table.result;
      const wanted = table.match?.winners || (scored && !this.page.hasRead(scored));
      if (wanted) yield* this.#summarise(scored);
    }
    if (!old || old.number !== scene.number) return;
    if (old.phase === "passing" && scene.phase !== "passing") {
      this.page.draw(table);
      yield pause(1500);
    } else if (scene.plays.length > old.plays.length) {
      yield* this.#play(old, table);
    }
    if (scene.phase === "over" && old.phase !== "over") {
      const { shooter } = table.match.sheet.at(-1);
      if (shooter !== null) yield announceMoon(nameAt(table, shooter));
      if (table.match.winners?.includes(table.you)) sound("fanfare");
      yield* this.#summarise(table);
    }
  }

  *#summarise(table) {
    yield this.page.summarise(table);
    this.page.markRead(table);
  }

  *#play(old, table) {
    const { scene } = table.match;
    const [seat, card] = scene.plays.at(-1);
    const breaks = scene.hearts_broken && !old.hearts_broken;
    if (seat !== table.you) yield pause(300);
    // The points move only when the trick does.
    const landing = { ...scene, points: old.points, totals: old.totals, taken: old.taken };
    this.page.draw(table, { scene: landing, still: scene.taker !== null });
    sound(card === "QS" ? "queen" : breaks ? "hearts" : "card");
    if (breaks) notify("Hearts are broken");
    yield pause(scene.taker === null ? 220 : 1050);
    if (scene.taker === null) return;
    this.page.draw(table, { swept: true });
    yield pause(340);
  }
}
