// The page of `hearts play`: wires the server, the table and the dialogs together.

import { menu } from "./menu.js";
import { notify } from "./notices.js";
import { Board } from "./board.js";
import { Connection } from "./connection.js";
import { listen } from "./controls.js";
import { actions, closeDialog, mainButton, openDialog } from "./dialogs.js";
import { Playback } from "./playback.js";
import { byId, html, show } from "./dom.js";
import { openFriends, refreshFriends } from "./friends.js";
import { isAway } from "./people.js";
import { openSettings } from "./settings-dialog.js";
import { settings } from "./settings.js";
import { openSetup } from "./setup.js";
import { openSheet, openSummary } from "./sheet.js";
import { Turn } from "./turn.js";
import { handTitle } from "./words.js";

if (!menu.policies.includes(settings.adviser)) settings.adviser = "advanced";

let latest = null; // the table as the server has it
let shown = null; // and as far as it has been played out

const send = (request) => connection.send(request);
const turn = new Turn(new Board(), send);

function draw(table, options) {
  shown = table;
  turn.show(table, options);
  show(byId("title"), handTitle(table.match.scene));
}

function newMatch() {
  // A guest who starts a match becomes the host of another table.
  const submit = (setup) => {
    guessing = false;
    if (latest && latest.you === latest.host) send(setup);
    else connection.connect(setup);
  };
  openSetup({ seated: Boolean(latest), submit });
}

const summarise = (table) =>
  openSummary(table, { again: () => send({ type: "start" }), change: newMatch });

const playback = new Playback({
  draw,
  summarise,
  clear() {
    shown = null;
    turn.clear();
    for (const id of ["summary", "sheet", "lobby"]) closeDialog(id);
  },
  rest(table) {
    if (table.match) draw(table, { resting: true, swept: table.match.scene.taker !== null });
    else if (!byId("lobby")) openFriends(table, { send, change: newMatch });
  },
});

const connection = new Connection({
  seated() {
    guessing = false;
    notify("");
    playback.reset();
  },
  table(table) {
    latest = table;
    byId("open-friends").hidden = table.seats.filter(({ person }) => person).length < 2;
    byId("open-friends").classList.toggle("alert", table.seats.some(isAway));
    refreshFriends(table, send);
    playback.add(table);
  },
  hint: (hint) => turn.takeHint(hint),
  notice: ({ message }) => notify(message),
  refused({ message }) {
    notify(message);
    turn.reopen();
  },
  dropped: () => notify("The connection is lost. Trying again…", { lasting: true }),
  dismissed({ reason, message }) {
    latest = null;
    playback.reset();
    if (reason === "replaced") {
      const back = mainButton("Play here", () => location.reload());
      openDialog("replaced", "Moved", [html("p", {}, message), actions(back)], { fixed: true });
    } else {
      newMatch();
      notify(guessing ? "" : message);
    }
  },
});

const openers = {
  "open-setup": newMatch,
  "open-sheet": () => shown && (shown.match.winners ? summarise(shown) : openSheet(shown)),
  "open-friends": () => latest && openFriends(latest, { send, change: newMatch }),
  "open-settings": () => openSettings(latest, send),
  "open-help": () => openDialog("help", "How to play", byId("help-text").content.cloneNode(true)),
};
for (const [id, open] of Object.entries(openers)) byId(id).addEventListener("click", open);

let guessing = !connection.invited; // a seat from an earlier visit may well be gone
listen(turn);
addEventListener("hashchange", () => location.reload());
if (connection.token) connection.resume();
else newMatch();
