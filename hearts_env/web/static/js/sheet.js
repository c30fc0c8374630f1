// The score sheet, and the summary after each hand.

import { aside, button, closeDialog, mainButton, openDialog } from "./dialogs.js";
import { html, update } from "./dom.js";
import { miniCard } from "./faces.js";
import { mayStart, nameAt } from "./people.js";
import { sound } from "./sound.js";
import { figure, listed, policyLabel, signed, sorted } from "./words.js";

const ARROWS = { left: "←", right: "→", across: "↑", hold: "·" };

const clockwise = (table) => [0, 1, 2, 3].map((steps) => (table.you + steps) % 4);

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
      row("Hand", "th", (seat) => table.seats[seat].name),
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
      html("b", {}, table.seats[seat].name),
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

export function openSheet(table, { review }) {
  const hands = table.match.sheet.length;
  const buttons = hands > 0 && button(`Review hand ${hands}`, () => review(table));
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

function summaryButtons(table, { send, change, review }) {
  const look = button("Review", () => review(table));
  if (!table.match.winners) return [look, mainButton("Next hand", () => closeDialog("summary"))];
  if (!mayStart(table)) return [look, aside("The host can start another match.")];
  const again = mainButton("Play again", () => send({ type: "start" }));
  return [look, table.you === table.host && button("Change the table", change), again];
}

/** Resolves when it is closed. */
export function openSummary(table, page) {
  const { winners } = table.match;
  const secrets = table.seats
    .filter((seat) => seat.was_secret)
    .map(({ name, policy }) => `${name} was ${policyLabel(policy)}`);
  const content = [
    secrets.length > 0 && html("p", { class: "secrets" }, `${listed(secrets)}.`),
    pointsTaken(table),
    scoreSheet(table),
  ];
  const buttons = summaryButtons(table, page);
  for (const id of ["review", "sheet"]) closeDialog(id);
  const dialog = openDialog("summary", verdict(table), content, { buttons });
  dialog.classList.toggle("final", Boolean(winners));
  if (winners?.includes(table.you)) sound("fanfare");
  return new Promise((done) => dialog.addEventListener("close", done));
}

/** Who may start the next match changes as the host comes and goes. */
export function refreshSummary(table, page) {
  const buttons = document.querySelector("#summary.final .actions");
  if (buttons) update(buttons, summaryButtons(table, page));
}
