// Choosing the opponents and the rules for a new match.

import { actions, checkbox, closeDialog, field, mainButton, openDialog } from "./dialogs.js";
import { html, options } from "./dom.js";
import { face } from "./faces.js";
import { menu } from "./menu.js";
import { remember, settings } from "./settings.js";
import { policyChoices, presetLabel } from "./words.js";

const PLACES = ["Left", "Across", "Right"];
const BANNER_CARDS = ["TH", "JH", "QS", "KH", "AH"];

/** What the command line asked for comes first, but only until the player has chosen. */
function defaults(chosenBefore) {
  if (chosenBefore) return settings;
  const { given_policies: given, given_preset: preset } = menu;
  const opponents = settings.opponents.map((opponent, place) => ({
    ...opponent,
    policy: given[given.length === 1 ? 0 : place] ?? opponent.policy,
  }));
  return { ...settings, opponents, preset: preset ?? settings.preset };
}

export const nameInput = (attributes) =>
  html("input", { type: "text", maxlength: menu.longest_name, autocomplete: "off", ...attributes });

function opponentRow({ name, policy, friend }, place) {
  const choices = policyChoices([...menu.policies, "secret"]);
  const chosen = choices.some(([value]) => value === policy) ? policy : "intermediate";
  const title = PLACES[place];
  return html(
    "div",
    { class: "opponent" },
    html("span", {}, title),
    nameInput({
      name: `name${place}`,
      value: name,
      placeholder: title,
      "aria-label": `${title}: name`,
    }),
    html(
      "select",
      { name: `policy${place}`, "aria-label": `${title}: level` },
      options(choices, chosen),
    ),
    checkbox("Friend", { name: `friend${place}`, checked: Boolean(friend) }),
  );
}

function read(form) {
  const data = new FormData(form);
  const opponents = PLACES.map((title, place) => ({
    name: data.get(`name${place}`).trim() || title,
    policy: data.get(`policy${place}`),
    friend: data.has(`friend${place}`),
  }));
  const [name, preset] = [data.get("name").trim(), data.get("preset")];
  return { name, opponents, preset, short: data.has("short") };
}

export function openSetup({ seated, submit }) {
  const { name, opponents, preset, short } = defaults(seated);
  const presets = menu.presets.map((value) => [value, presetLabel(value)]);
  const onsubmit = (event) => {
    event.preventDefault();
    const choices = read(event.target);
    remember(choices);
    closeDialog("setup");
    const unnamed = choices.opponents.some(({ friend }) => friend) ? "Host" : "You";
    submit({ type: "setup", ...choices, name: choices.name || unnamed });
  };
  const form = html(
    "form",
    { onsubmit },
    field("Your name", nameInput({ name: "name", value: name, placeholder: "You" })),
    opponents.map((opponent, place) => opponentRow(opponent, place)),
    html("p", { class: "aside" }, "Friends join by link. A bot plays until they come."),
    field("Rules", html("select", { name: "preset" }, options(presets, preset))),
    checkbox("A short match, to 50 points", { name: "short", checked: Boolean(short) }),
    actions(mainButton("Deal", null, { type: "submit" })),
  );
  const fan = html(
    "div",
    { class: "banner" },
    BANNER_CARDS.map((card) => html("span", {}, face(card))),
  );
  openDialog("setup", seated ? "New match" : "Hearts", [fan, form], { fixed: !seated });
}
