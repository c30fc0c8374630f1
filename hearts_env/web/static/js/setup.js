// Choosing the opponents and the rules for a new match.

import { aside, button, checkbox, closeDialog, field, mainButton, openDialog } from "./dialogs.js";
import { html, options, show } from "./dom.js";
import { face } from "./faces.js";
import { fullName, policyOptions, policySummary } from "./levels.js";
import { menu } from "./menu.js";
import { notify } from "./notices.js";
import { inPlay, whyNotNames } from "./people.js";
import { remember, settings } from "./settings.js";
import { listed, presetLabel } from "./words.js";

const PLACES = ["Left", "Across", "Right"];
const BANNER_CARDS = ["TH", "JH", "QS", "KH", "AH"];

/** A host starts from their table as it is. Others start from the command line, or last time. */
function defaults(table) {
  if (table && table.you === table.host) {
    const opponents = table.opponents.map((opponent, place) => {
      const seat = table.seats[(table.host + 1 + place) % 4];
      return { ...opponent, ownName: seat.chose_name && seat.name };
    });
    const { name } = table.seats[table.you];
    return { ...table, opponents, name: ["You", "Host"].includes(name) ? "" : name };
  }
  const { given_policies: given, given_preset: preset } = menu;
  const opponents = settings.opponents.map((opponent, place) => ({
    ...opponent,
    policy: given[given.length === 1 ? 0 : place] ?? opponent.policy,
  }));
  return { ...settings, opponents, preset: preset ?? settings.preset };
}

export const nameInput = (attributes) =>
  html("input", { type: "text", maxlength: menu.longest_name, autocomplete: "off", ...attributes });

/** A friend's `ownName` is theirs to change. The seat's bot keeps the name that it had. */
function opponentRow({ name, policy, friend, ownName }, place) {
  const title = PLACES[place];
  const chosen = [...menu.policies, "secret"].includes(fullName(policy))
    ? fullName(policy)
    : fullName("intermediate");
  const summary = html("small", {}, policySummary(chosen));
  const input = nameInput({
    name: `name${place}`,
    value: name,
    placeholder: title,
    "aria-label": `${title}: name`,
  });
  const showName = (isFriend) => {
    if (!ownName) return;
    [input.value, input.readOnly] = [isFriend ? ownName : name, isFriend];
  };
  showName(friend);
  return html(
    "div",
    { class: "opponent" },
    html("span", {}, title),
    input,
    html(
      "select",
      {
        name: `policy${place}`,
        "aria-label": `${title}: level`,
        onchange: ({ target }) => show(summary, policySummary(target.value)),
      },
      policyOptions(chosen, ["secret"]),
    ),
    checkbox("Friend", {
      name: `friend${place}`,
      checked: Boolean(friend),
      onchange: ({ target }) => showName(target.checked),
    }),
    summary,
  );
}

/** The choice of rules, and of a short match where these rules would make a longer one. */
function rulesFields(preset, short) {
  const presets = Object.keys(menu.targets).map((value) => [value, presetLabel(value)]);
  const select = html("select", { name: "preset" }, options(presets, preset));
  const label = html("span");
  const check = checkbox(label, { name: "short", checked: Boolean(short) });
  const showLength = () => {
    const target = menu.targets[select.value];
    const shortens = target > menu.short_target;
    check.control.hidden = !shortens;
    const length = shortens ? `A short match, to ${menu.short_target}` : `Played to ${target}`;
    show(label, length, target === 1 ? " point" : " points");
  };
  select.addEventListener("change", showLength);
  showLength();
  return [field("Rules", select), check];
}

function read(form) {
  const data = new FormData(form);
  const nameIn = ({ readOnly, defaultValue, value }) => (readOnly ? defaultValue : value.trim());
  const opponents = PLACES.map((title, place) => ({
    name: nameIn(form.elements[`name${place}`]) || title,
    policy: data.get(`policy${place}`),
    friend: data.has(`friend${place}`),
  }));
  const [name, preset] = [data.get("name").trim(), data.get("preset")];
  return { name, opponents, preset, short: data.has("short") };
}

/** What dealing would cost: the question, what will happen, and the answers no and yes. */
function consequence(table) {
  if (!table) return null;
  if (table.you !== table.host) {
    const bot = inPlay(table) ? "A bot plays for you here, and" : "Your seat is kept, and";
    const text = `You will host a table of your own. ${bot} “Your seats” brings you back.`;
    return ["Leave this table?", text, "Stay", "Leave and deal"];
  }
  if (!inPlay(table)) return null;
  const friends = table.seats.filter(({ person }, seat) => person && seat !== table.you);
  const whom = listed(["you", ...friends.map(({ name }) => name)]);
  const text = `A new match ends this one${friends.length ? ` for ${whom}` : ""}, and its scores are lost.`;
  return ["End this match?", text, "Keep playing", "End it and deal"];
}

/** `submit` says whether the choices went out. */
export function openSetup(table, submit, page) {
  const { name, opponents, preset, short } = defaults(table);
  const close = () => closeDialog("setup");
  const onsubmit = (event) => {
    event.preventDefault();
    const choices = read(event.target);
    const alone = !choices.opponents.some(({ friend }) => friend);
    const own = choices.name || (alone ? "You" : "Host");
    const others = PLACES.map((title, n) => form.elements[`name${n}`].value.trim() || title);
    const refusal = whyNotNames([own, ...others], alone);
    if (refusal) return notify(refusal);
    remember(choices);
    if (submit({ type: "setup", ...choices, name: own })) close();
  };
  const form = html(
    "form",
    { id: "choices", onsubmit },
    field("Your name", nameInput({ name: "name", value: name, placeholder: "You" })),
    opponents.map(opponentRow),
    aside("Friends join by link. A bot plays until they come."),
    rulesFields(preset, short),
  );
  const [question, warning, no, yes = "Deal"] = consequence(table) ?? [];
  const cards = BANNER_CARDS.map((card) => html("span", {}, face(card)));
  const top = warning
    ? html("p", { class: "warning", role: "alert" }, warning)
    : html("div", { class: "banner" }, cards);
  const backToSeats = () => {
    close();
    page.seats();
  };
  const buttons = [
    warning && button(no, close, { autofocus: true }),
    !table && page.hasOtherSeats() && button("Your seats", backToSeats),
    mainButton(yes, null, { type: "submit", form: "choices", autofocus: !warning }),
  ];
  const title = question ?? (table ? "New match" : "Hearts");
  openDialog("setup", title, [top, form], { fixed: !table, buttons });
}
