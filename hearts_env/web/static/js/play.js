// The page of `hearts play`: wires the server, the table and the dialogs together.

import { Board } from "./board.js";
import { Connection } from "./connection.js";
import { listen } from "./controls.js";
import { closeDialog } from "./dialogs.js";
import { byId, show } from "./dom.js";
import { openFriends, refreshFriends } from "./friends.js";
import {
  describeSeat,
  forgetSeat,
  heldSeat,
  heldSeats,
  keepSeat,
  openSeats,
  openUnseated,
} from "./held-seats.js";
import { openHelp } from "./help.js";
import { menu } from "./menu.js";
import { notify, setStandingNotice } from "./notices.js";
import { botPlaysForYou, isAway } from "./people.js";
import { Playback } from "./playback.js";
import { openReview } from "./review.js";
import { openSettings, resetNameFields } from "./settings-dialog.js";
import { recall, remember, store } from "./settings.js";
import { openSetup } from "./setup.js";
import { openSheet, openSummary, refreshSummary } from "./sheet.js";
import { Turn } from "./turn.js";
import { drawWaiting, setDeadlines } from "./waiting.js";
import { handTitle } from "./words.js";

const SEATS_DIALOGS = ["lobby", "friends", "sheet", "review", "summary", "unseated"];

let token = null; // of this tab's seat
let replay = null; // the address of its table's finished hands
let latest = null; // the table as the server has it
let shown = null; // and as far as it has been played out
let resumed = false; // the connection is back, and the table has yet to come
let guessing = false; // the seat is from an earlier visit, so it may well be gone

function send(request) {
  const sent = connection.send(request);
  if (!sent) notify("That was not sent, since the connection is lost.");
  return sent;
}

function setToken(next) {
  if (next !== token) {
    latest = null;
    byId("open-friends").hidden = true;
    turn.forget();
    playback.reset();
    for (const id of SEATS_DIALOGS) closeDialog(id);
  }
  token = next;
  store("sessionStorage", "seat", token);
}

function join(seat) {
  setToken(seat);
  connection.connect({ type: "join", token });
}

const markRead = (table) => keepSeat(token, { read: table.finished });

/** Ask for another match. Whoever asks has done with the last one's result. */
function moveOn(request) {
  if (!send(request)) return false;
  markRead(latest);
  closeDialog("summary");
  return true;
}

function submitSetup(setup) {
  guessing = false;
  if (latest && latest.you === latest.host) return moveOn(setup);
  // A guest who starts a match becomes the host of another table.
  if (latest) connection.send({ type: "leave" });
  connection.connect(setup);
  return true;
}

/** Returns the token of the seat that this tab had. */
function standUp() {
  const seat = token;
  connection.close();
  showLost(false);
  setToken(null);
  return seat;
}

function leave() {
  connection.send({ type: "leave" });
  keepSeat(token, { left: true });
  const back = { label: "Go back", token: standUp() };
  openUnseated("You have left", "Your seat is kept, in case you come back.", page, back);
}

// What the dialogs can do.
const page = {
  send,
  join,
  leave,
  start: () => moveOn({ type: "start" }),
  summarise: (table) => openSummary(table, latest, page),
  change: () => openSetup(latest, submitSetup, page),
  review: (table) => openReview(table, replay),
  seats: () => openSeats(latest && token, page),
  hasOtherSeats: () => heldSeats().some((seat) => !latest || seat.token !== token),
};

function draw(table, options) {
  shown = table;
  turn.show(table, options);
  show(byId("title"), handTitle(table.match.scene));
  if (byId("sheet")) openSheet(table, page);
}

/** Whatever follows the server at once, or the clock, rather than the playback. */
function refresh() {
  if (!latest) return;
  drawWaiting(latest, turn.resting, send);
  refreshFriends(latest, page);
  refreshSummary(latest, page);
}

const turn = new Turn(new Board(), send, {
  recall: () => heldSeat(token)?.picks,
  keep: (picks) => keepSeat(token, { picks }),
});
const playback = new Playback({
  draw,
  summarise: page.summarise,
  hasRead: (table) => !byId("summary") && heldSeat(token)?.read >= table.finished,
  markRead,
  clear() {
    shown = null;
    turn.clear();
    show(byId("title"));
    // A match's result stays until its reader closes it, whatever the table does next.
    if (byId("summary")?.matches(".final")) return;
    for (const id of ["review", "summary"]) closeDialog(id);
  },
  rest(table) {
    if (table.match) draw(table, { resting: true, swept: table.match.scene.taker !== null });
    else if (!byId("lobby")) openFriends(table, page);
    refresh();
  },
});

function showLost(lost) {
  setStandingNotice(lost ? "The connection is lost. Trying again…" : "");
  byId("felt").classList.toggle("lost", lost);
}

const connection = new Connection({
  seated(message) {
    [guessing, resumed, replay, menu.server] = [false, true, message.replay, message.server];
    showLost(false);
    setToken(message.token);
    playback.reset();
  },
  table(table) {
    // Whoever takes their seat back needs the table as it is now, not what they missed.
    if (latest && botPlaysForYou(latest) && !table.seats[table.you].policy) playback.reset();
    if (resumed) turn.resend(table);
    [latest, resumed] = [table, false];
    keepSeat(token, describeSeat(table));
    setDeadlines(table);
    for (const id of table.match ? ["lobby"] : ["friends", "sheet"]) closeDialog(id);
    byId("open-seats").hidden = !page.hasOtherSeats();
    byId("open-friends").hidden = table.seats.filter(({ person }) => person).length < 2;
    byId("open-friends").classList.toggle("alert", table.seats.some(isAway));
    playback.add(table);
    refresh();
  },
  renamed: ({ name }) => remember({ name }),
  hint: (hint) => turn.takeHint(hint),
  notice: ({ message }) => notify(message),
  refused({ message }) {
    notify(message);
    resetNameFields(latest);
    turn.reopen();
  },
  dropped: () => showLost(true),
  dismissed({ reason, message }) {
    const seat = standUp();
    if (reason === "replaced") {
      store("sessionStorage", "seat", seat);
      openUnseated("Moved", message, page, { label: "Play here", token: seat });
    } else if (reason === "withdrawn") {
      forgetSeat(seat);
      openUnseated("Your seat has gone", message, page);
    } else {
      if (reason === "gone") forgetSeat(seat);
      (page.hasOtherSeats() ? page.seats : page.change)();
      if (!guessing) notify(message);
    }
  },
});

const commands = {
  "open-setup": page.change,
  "open-seats": page.seats,
  "open-sheet": () => shown && (shown.match.winners ? page.summarise : openSheet)(shown, page),
  "open-friends": () => latest && openFriends(latest, page),
  "open-settings": () => openSettings(latest, send),
  "open-help": () => latest && openHelp(latest),
  "take-back": () => send({ type: "take_back" }),
};
for (const [id, command] of Object.entries(commands)) byId(id).addEventListener("click", command);
listen(turn);
setInterval(refresh, 250);
addEventListener("hashchange", () => location.reload());
addEventListener("storage", () => (byId("open-seats").hidden = !page.hasOtherSeats()));

// A link names its seat, and a reload keeps this tab's. Otherwise only one seat is a safe guess.
const invitation = location.hash.slice(1);
const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
const held = heldSeats();
const onlySeat = held.length === 1 && !held[0].left && held[0].token;
const guess = (reloaded && recall("sessionStorage", "seat")) || onlySeat;
history.replaceState(null, "", location.pathname); // so that nobody shares the link by mistake
guessing = !invitation;
if (invitation || guess) join(invitation || guess);
else if (held.length > 0) page.seats();
else page.change();
