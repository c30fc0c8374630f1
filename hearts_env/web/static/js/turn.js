// The player's side of the table: what they have picked, their hint, and what they are told.

import { notify } from "./notices.js";
import { oddsTag } from "./board.js";
import { byId, show } from "./dom.js";
import { isAway, nameAt, noteAt } from "./people.js";
import { settings } from "./settings.js";
import { PASSES, SUIT_NAMES, listed, policyLabel, sorted, spell } from "./words.js";

const LETTERS = "abcdefghijklm";
const PASS_SIZE = 3;

export class Turn {
  #table = null;
  #options = {};
  #picks = [];
  #hint = null;
  #resting = false; // nothing is being played out
  #sent = null; // the moment of a move that has yet to be answered

  constructor(board, send) {
    this.board = board;
    this.send = send;
  }

  get scene() {
    return this.#table?.match.scene;
  }

  /** Whether the player may move now. */
  get open() {
    const { match, you } = this.#table ?? {};
    return this.#resting && match.awaited.includes(you) && this.#sent !== match.moment;
  }

  get readyToPass() {
    return this.open && this.#picks.length === PASS_SIZE;
  }

  /** The cards in order. A card keeps its letter as the others are played. */
  get lettered() {
    const { hand, plays, seat } = this.scene;
    const played = plays.filter(([player]) => player === seat).map(([, card]) => card);
    const all = sorted([...hand, ...played]).map((card, position) => [card, LETTERS[position]]);
    return new Map(all.filter(([card]) => hand.includes(card)));
  }

  show(table, { resting = false, ...options } = {}) {
    if (table.match.moment !== this.#table?.match.moment) [this.#picks, this.#hint] = [[], null];
    [this.#table, this.#options, this.#resting] = [table, options, resting];
    this.#draw();
  }

  clear() {
    [this.#table, this.#sent, this.#resting] = [null, null, false];
    this.board.clear();
  }

  choose(card) {
    if (!this.scene) return;
    const passing = this.scene.phase === "passing";
    if (passing && !this.scene.passed.length && this.#sent !== this.#table.match.moment) {
      this.#pick(card);
    } else if (!this.open) {
      if (!this.#table.match.awaited.includes(this.#table.you)) notify("It is not your turn yet.");
    } else if (card in this.scene.barred) {
      notify(this.scene.barred[card]);
    } else {
      this.#move([card]);
    }
  }

  pass() {
    if (this.readyToPass) this.#move(this.#picks);
  }

  askForHint() {
    const policy = settings.adviser;
    if (!this.open || !this.send({ type: "hint", moment: this.#table.match.moment, policy }))
      return;
    show(byId("prompt"), `${policyLabel(policy)} is thinking…`);
  }

  takeHint(hint) {
    if (hint.moment !== this.#table?.match.moment) return;
    this.#hint = hint;
    this.#draw();
  }

  reopen() {
    this.#sent = null;
    if (this.#table) this.#draw();
  }

  #pick(card) {
    if (this.#picks.includes(card)) this.#picks = this.#picks.filter((other) => other !== card);
    else if (this.#picks.length < PASS_SIZE) this.#picks.push(card);
    else notify("You have three already. Put one back first.");
    this.#draw();
  }

  #move(cards) {
    const { moment } = this.#table.match;
    if (this.send({ type: "move", moment, cards })) this.#sent = moment;
    this.#draw();
  }

  #draw() {
    const table = this.#table;
    const { scene = this.scene, swept, still } = this.#options;
    const passing = scene.phase === "passing";
    const picked = passing && scene.passed.length ? scene.passed : this.#picks;
    const fresh = scene.hand.length === LETTERS.length ? scene.received : [];
    const hint = this.open ? this.#hint : null;
    const letters = this.lettered;
    const people = table.seats.map(({ name }, seat) => ({
      name,
      note: noteAt(table, seat),
      active: !still && table.match.awaited.includes(seat),
    }));
    const marks = (card) =>
      letters.has(card) && {
        letter: letters.get(card),
        tag: oddsTag(hint, card) ?? (fresh.includes(card) ? "new" : null),
        classes: [
          picked.includes(card) && "picked",
          scene.received.includes(card) && "received",
          hint?.cards.includes(card) && "advised",
          this.open && (card in scene.barred ? "barred" : "playable"),
        ],
      };
    const raised = [...picked, ...(scene.plays.length ? [] : fresh)];
    this.board.draw({ scene, people, swept, marks, raised });
    show(byId("prompt"), this.#prompt(hint));
    byId("hint").disabled = !this.open;
    const button = show(byId("pass"), PASSES[scene.direction]);
    button.hidden = !(passing && this.open);
    button.disabled = !this.readyToPass;
    button.dataset.direction = scene.direction;
  }

  #prompt(hint) {
    const [table, scene] = [this.#table, this.scene];
    const passing = scene.phase === "passing";
    if (hint) {
      return `${policyLabel(hint.policy)} would ${passing ? "pass" : "play"} ${spell(hint.cards)}`;
    }
    if (this.open && passing) return `Pick three cards for ${nameAt(table, scene.passes_to)}`;
    if (this.open) {
      const trick = scene.plays.length % 4;
      const led = trick && scene.plays.at(-trick)[1][1];
      return led ? `Your turn: ${SUIT_NAMES[led]} were led` : "Your lead";
    }
    if (this.#resting) {
      const awaited = table.match.awaited.filter((seat) => seat !== table.you);
      const names = awaited.map(
        (n) => nameAt(table, n) + (isAway(table.seats[n]) ? " (away)" : ""),
      );
      return names.length ? `Waiting for ${listed(names)}` : "";
    }
    if (scene.taker !== null) {
      return `${nameAt(table, scene.taker)} take${scene.taker === table.you ? "" : "s"} the trick`;
    }
    if (scene.plays.length || !scene.received.length) return "";
    return `${nameAt(table, scene.receives_from)} passed you ${spell(scene.received)}`;
  }
}
