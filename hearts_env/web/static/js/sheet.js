// The score sheet, and the summary after each hand.

import { aside, button, closeDialog, mainButton, openDialog } from "./dialogs.js";
import { byId, html, update } from "./dom.js";
import { miniCard } from "./faces.js";
import { mayStart, nameAt } from "./people.js";
import { figure, listed, policyLabel, signed, sorted } from "./words.js";

const ARROWS = { left: "←", right: "→", across: "↑", hold: "·" };

let summarised = null; // the table whose summary is open

const clockwise = (table) => [0, 1, 2, 3].map((steps) => (table.you + steps) % 4);

const nameOf = ({ seats }, seat) =>
  html("b", { class: "name", title: seats[seat].name }, seats[seat].name);

function scoreSheet(table) {
  const { sheet } = table.match;
  const totals = sheet.at(-1)?.totals ?? [0, 0, 0, 0];
  const row = (heading, tag, content) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, heading),
      clockwise(table).map((seat) =>
        html(tag, { class: seat === table.you && "yours" }, content(seat)),
      ),
    );
  const hands = sheet.map(({ number, direction, scores, shooter }) =>
    row([String(number), html("span", { title: direction }, ARROWS[direction])], "td", (seat) => [
      figure(scores[seat]),
      seat === shooter && html("span", { class: "moon", title: "Shot the moon" }),
    ]),
  );
  const total = (seat) =>
    html(
      "span",
      { class: sheet.length > 0 && totals[seat] === Math.min(...totals) && "lowest" },
      figure(totals[seat]),
    );
  return html(
    "table",
    { class: "scores" },
    html("caption", {}, `Playing to ${table.target}. The lowest total wins.`),
    html(
      "thead",
      {},
      row("Hand", "th", (seat) => nameOf(table, seat)),
    ),
    html("tbody", {}, hands),
    html("tfoot", {}, row("Total", "td", total)),
  );
}

function pointsTaken(table) {
  const { taken, scores } = table.match.sheet.at(-1);
  const row = (seat) =>
    html(
      "li",
      { class: seat === table.you && "yours" },
      nameOf(table, seat),
      html("span", { class: "minis" }, sorted(taken[seat]).map(miniCard)),
      html("strong", {}, signed(scores[seat])),
    );
  return html("ul", { class: "hauls" }, clockwise(table).map(row));
}

function lastTrick(table) {
  const { plays } = table.match.scene;
  const end = plays.length - (plays.length % 4);
  const play = ([seat, card]) =>
    html("li", {}, miniCard(card), html("span", {}, nameAt(table, seat)));
  return (
    end > 0 && [
      html("h3", {}, "Last trick"),
      html("ul", { class: "last-trick" }, plays.slice(end - 4, end).map(play)),
    ]
  );
}

/** Leads back to the result of the match before this one. */
export const lastMatchButton = ({ result }, { summarise }) =>
  Boolean(result) && button("Last match", () => summarise(result));

export function openSheet(table, page) {
  const hands = table.match.sheet.length;
  const buttons = [
    lastMatchButton(table, page),
    hands > 0 && button(`Review hand ${hands}`, () => page.review(table)),
  ];
  openDialog("sheet", "Score sheet", [scoreSheet(table), lastTrick(table)], { buttons });
}

function verdict(table) {
  const { winners, sheet } = table.match;
  const { number, shooter } = sheet.at(-1);
  if (!winners)
    return shooter === null ? `Hand ${number}` : `${nameAt(table, shooter)} shot the moon`;
  const names = listed(winners.map((seat) => nameAt(table, seat)));
  if (winners.length > 1) return `${names} share the win`;
  return winners[0] === table.you ? "You win!" : `${names} wins`;
}

function summaryButtons(latest, { start, change, review }) {
  const look = button("Review", () => review(summarised));
  const close = (label) => mainButton(label, () => closeDialog("summary"));
  if (!summarised.match.winners) return [look, close("Next hand")];
  if (!latest.match?.winners) {
    const stage = latest.match ? "has begun" : "is being set up";
    return [look, aside(`Another match ${stage}.`), close("To the table")];
  }
  if (!mayStart(latest)) return [look, aside("The host can start another match.")];
  const again = mainButton("Play again", start);
  return [look, latest.you === latest.host && button("Change the table", change), again];
}

/** Of `table`'s last hand. `latest` may have moved on since. Resolves when it is closed. */
export function openSummary(table, latest, page) {
  summarised = table;
  const { winners } = table.match;
  const secrets = table.seats
    .filter((seat) => seat.was_secret)
    .map(({ name, policy }) => `${name} was ${policyLabel(policy)}`);
  const content = [
    secrets.length > 0 && html("p", { class: "secrets" }, `${listed(secrets)}.`),
    pointsTaken(table),
    scoreSheet(table),
  ];
  const buttons = summaryButtons(latest, page);
  if (!byId("summary")) for (const id of ["review", "sheet"]) closeDialog(id);
  const dialog = openDialog("summary", verdict(table), content, { buttons });
  dialog.classList.toggle("final", Boolean(winners));
  return new Promise((done) => dialog.addEventListener("close", done));
}

/** The next match may begin, and who may start it changes as the host comes and goes. */
export function refreshSummary(latest, page) {
  const buttons = document.querySelector("#summary.final .actions");
  if (buttons) update(buttons, summaryButtons(latest, page));
}
