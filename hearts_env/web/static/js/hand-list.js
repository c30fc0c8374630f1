// The list of a file's hands, sorted and filtered by the server, a page at a time.

import { ask } from "./address.js";
import { aside, button, closeDialog, openDialog } from "./dialogs.js";
import { byId, html, options, show } from "./dom.js";
import { menu, refreshMenu } from "./menu.js";
import { notify } from "./notices.js";
import { SEAT_NAMES, UNITS, figure, tenths } from "./words.js";

const ORDERS = [
  ...(menu.review
    ? [
        ["worst", "Worst decision"],
        ["cost", "Highest cost"],
      ]
    : []),
  ["file", "As played"],
  ["most", "Most points"],
  ["fewest", "Fewest points"],
  ["moons", "Moons first"],
];
const MOONS = [
  ["any", "Any"],
  ["shot", "Shot"],
  ["conceded", "Conceded"],
  ["none", "No moon"],
];

// These last while the page is open, so that one can go down a list hand by hand.
let player = menu.players.find((name) => name === menu.review?.player); // undefined is anyone
const choices = { sort: ORDERS[0][0], moon: "any", points: "", cost: "" };
let start = 0;
let requests = 0;

function query() {
  const given = Object.entries(choices).filter(([, value]) => value !== "");
  return new URLSearchParams(player === undefined ? given : [...given, ["player", player]]);
}

/** A hand's `place` in the list as it is sorted and filtered, and the `previous` and `next`. */
export const fetchNeighbours = (index) => ask(`api/neighbours/${index}?${query()}`);

function row(hand, current, pick) {
  const { index, players, scores, shooter, cost, worst } = hand;
  const cell = (main, note, marked) =>
    html(
      "td",
      { class: marked && "theirs" },
      html("b", {}, main),
      html("small", { title: note }, note),
    );
  const seatCell = (name, seat) => {
    const moon = seat === shooter && html("span", { class: "moon", title: "Shot the moon" });
    return cell([figure(scores[seat]), moon], name, name === player);
  };
  const sign = hand.in_match && menu.review?.units.includes("win") ? "%" : "";
  const costCell = () => cell(tenths(cost) + sign, `worst ${tenths(worst.cost)}${sign}`);
  const open = html("button", { "aria-label": `Hand ${index + 1}` }, String(index + 1));
  return html(
    "tr",
    { class: index === current && "yours", onclick: () => pick(hand) },
    html("th", { scope: "row" }, open),
    players.map(seatCell),
    menu.review && (worst ? costCell() : cell("–", "")),
  );
}

function filters(refill) {
  const names = menu.players;
  const onchange = ({ target }) => {
    if (target.name === "player") player = names[target.value];
    else choices[target.name] = target.value;
    refill(0);
  };
  const labelled = (label, control) => html("label", {}, html("span", {}, label), control);
  const select = (label, name, pairs, chosen = choices[name]) =>
    labelled(label, html("select", { name, onchange }, options(pairs, chosen)));
  const number = (label, name) =>
    labelled(
      label,
      html("input", { type: "number", step: "any", name, value: choices[name], oninput: onchange }),
    );
  const players = names.map((name, place) => [place, name]);
  return html(
    "div",
    { class: "filters" },
    select("Player", "player", [[-1, "Anyone"], ...players], names.indexOf(player)),
    select("Order", "sort", ORDERS),
    select("Moons", "moon", MOONS),
    number("Points from", "points"),
    menu.review && number("Cost from", "cost"),
  );
}

/** It waits for Enter or its button, since the field's arrows also change the number. */
function jumpForm(pick) {
  const input = html("input", {
    type: "number",
    min: 1,
    max: menu.hands,
    required: true,
    placeholder: "Go to hand",
    "aria-label": "Go to hand",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    pick({ index: input.value - 1 });
  };
  return html("form", { class: "jump", onsubmit }, input, button("Go", null, { type: "submit" }));
}

export async function openHands(current, choose) {
  await refreshMenu();
  const pick = (hand) => {
    closeDialog("hands");
    choose(hand);
  };
  const [rows, tally] = [html("tbody"), html("p", { class: "aside tally" })];
  const earlier = button("Previous", () => refill(start - menu.page_size));
  const later = button("Next", () => refill(start + menu.page_size));

  async function refill(from) {
    const request = ++requests;
    const { error, count, hands } = await ask(`api/list/${from}?${query()}`);
    if (request !== requests) return;
    if (error) return notify(error);
    start = from;
    show(
      rows,
      hands.map((hand) => row(hand, current, pick)),
    );
    const [first, last, all] = [start + 1, start + hands.length, count].map((n) =>
      n.toLocaleString("en"),
    );
    show(tally, count ? `${first} to ${last} of ${all}` : "No hand fits.");
    [earlier.disabled, later.disabled] = [start === 0, start + hands.length >= count];
    byId("hands")?.querySelector(".content").scrollTo(0, 0);
  }

  const headings = ["Hand", ...SEAT_NAMES, ...(menu.review ? ["Cost"] : [])];
  const head = html(
    "tr",
    {},
    headings.map((name) => html("th", {}, name)),
  );
  const list = html("table", { class: "scores" }, html("thead", {}, head), rows);
  const buttons = menu.hands > menu.page_size && [earlier, tally, later, jumpForm(pick)];
  const units = menu.review?.units.map((name) => UNITS[name].name);
  const unit = units && aside(`Costs are in ${units.join(", and for hands from matches in ")}.`);
  openDialog("hands", menu.title, [filters(refill), unit, list, !buttons && tally], { buttons });
  const asked = requests;
  const { place = 0 } = await fetchNeighbours(current);
  if (asked !== requests) return; // a filter has been changed already
  await refill(place - (place % menu.page_size));
  rows.querySelector(".yours button")?.focus();
}
