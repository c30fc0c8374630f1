// The player's side of the table: what they have picked, their hint, and what they are told.

import { notify, withdraw } from "./notices.js";
import { adviceLegend, adviceTag } from "./board.js";
import { byId, show } from "./dom.js";
import { adviser } from "./levels.js";
import { botPlaysForYou, isAway, nameAt, noteAt } from "./people.js";
import { PASSES, SUIT_NAMES, listed, policyLabel, sorted, spell } from "./words.js";

const LETTERS = "abcdefghijklm";
const PASS_SIZE = 3;
const NOT_YET = "It is not your turn yet.";
const TOO_EARLY = "That was too early: the cards were still moving.";
const GLANCE = 1000; // milliseconds, in which a notice may not have been seen

export class Turn {
  #table = null;
  #options = {};
  #picks = [];
  #hint = null;
  #moment = null; // that the picks and the hint belong to
  #sent = null; // a move that has yet to be answered
  #refusal = null; // the last one, and when it was made
  resting = false; // nothing is being played out

  /** `saved` can keep and recall the picks, so that they outlast the page. */
  constructor(board, send, saved) {
    this.board = board;
    this.send = send;
    this.saved = saved;
  }

  get scene() {
    return this.#table?.match.scene;
  }

  /** Whether the player may move now. */
  get open() {
    return this.resting && this.#awaited && !this.#sent && !botPlaysForYou(this.#table);
  }

  get #awaited() {
    return this.#table.match.awaited.includes(this.#table.you);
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
    const { moment } = table.match;
    if (moment !== this.#moment) {
      if (this.#refusal?.text !== NOT_YET) this.#withdrawRefusal();
      const saved = this.saved.recall();
      this.#picks = saved?.moment === moment ? saved.cards : [];
      [this.#moment, this.#hint, this.#sent] = [moment, null, null];
    }
    [this.#table, this.#options, this.resting] = [table, options, resting];
    if (this.open && this.#refusal?.text === NOT_YET) {
      const unseen = performance.now() - this.#refusal.time < GLANCE;
      this.#withdrawRefusal();
      if (unseen) this.#refuse(TOO_EARLY);
    }
    this.#draw();
  }

  /** Empty the table. The picks and a move on its way are kept, for when it is shown again. */
  clear() {
    [this.#table, this.resting] = [null, false];
    this.board.clear();
  }

  /** For another seat, whose moments may have the same names. */
  forget() {
    [this.#moment, this.#sent] = [null, null];
  }

  /** Send again a move that was lost with the connection. */
  resend({ match, you }) {
    if (this.#sent && this.#sent.moment === match?.moment && match.awaited.includes(you)) {
      this.send(this.#sent);
    }
  }

  /** Pick or play a card, or else say why not. Returns whether it was picked or played. */
  choose(card) {
    if (!this.scene) return false;
    const passing = this.scene.phase === "passing";
    const objection = this.#objection(passing) ?? (!passing && this.scene.barred[card]);
    if (objection) return this.#refuse(objection);
    this.#withdrawRefusal();
    return passing ? this.#pick(card) : this.#move([card]);
  }

  pass() {
    if (this.scene?.phase !== "passing") return;
    const objection = this.#objection(false) ?? (!this.readyToPass && "Pick three cards first.");
    if (objection) this.#refuse(objection);
    else this.#move(this.#picks);
  }

  /** A pick can be put back, so it may be made while the cards move. */
  #objection(picking) {
    if (botPlaysForYou(this.#table)) return "A bot is playing for you. Take your seat back first.";
    if (!this.#awaited) return NOT_YET;
    if (this.#sent) return "Your move is on its way.";
    return this.resting || picking ? null : TOO_EARLY;
  }

  #refuse(text) {
    this.#refusal = { text, time: performance.now() };
    notify(text);
    return false;
  }

  #withdrawRefusal() {
    if (this.#refusal) withdraw(this.#refusal.text);
    this.#refusal = null;
  }

  askForHint() {
    const policy = adviser();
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
    else return this.#refuse("You have three already. Put one back first.");
    this.saved.keep({ moment: this.#moment, cards: this.#picks });
    this.#draw();
    return true;
  }

  #move(cards) {
    const move = { type: "move", moment: this.#moment, cards };
    if (this.send(move)) this.#sent = move;
    this.#draw();
    return this.#sent !== null;
  }

  #draw() {
    const table = this.#table;
    const { scene = this.scene, swept, still } = this.#options;
    const passing = scene.phase === "passing";
    const picked =
      passing && scene.passed.length ? scene.passed : (this.#sent?.cards ?? this.#picks);
    const fresh = scene.hand.length === LETTERS.length ? scene.received : [];
    const hint = this.open ? this.#hint : null;
    const letters = this.lettered;
    const people = table.seats.map(({ name }, seat) => ({
      name,
      note: noteAt(table, seat),
      active: !still && table.match.awaited.includes(seat),
      won: !still && table.match.winners?.includes(seat),
    }));
    const marks = (card) =>
      letters.has(card) && {
        letter: letters.get(card),
        tag: adviceTag(hint, card) ?? (fresh.includes(card) ? "new" : null),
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
      const choice = `${passing ? "pass" : "play"} ${spell(hint.cards)}`;
      return [`${policyLabel(hint.policy)} would ${choice}`, adviceLegend(hint)];
    }
    if (this.open && passing) return `Pick three cards for ${nameAt(table, scene.passes_to)}`;
    if (this.open) {
      const trick = scene.plays.length % 4;
      const led = trick && scene.plays.at(-trick)[1][1];
      return led ? `Your turn: ${SUIT_NAMES[led]} were led` : "Your lead";
    }
    if (botPlaysForYou(table)) return "A bot is playing for you";
    if (this.resting && table.match.winners) return "The match is over";
    if (this.resting) {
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
