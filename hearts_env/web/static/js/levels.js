// The policies on offer, as a list to choose from.

import { html } from "./dom.js";
import { menu } from "./menu.js";
import { settings } from "./settings.js";
import { UNITS, policyLabel } from "./words.js";

const SECRET = "Beginner, Intermediate or Advanced, told at the end.";

const levelNames = (newest) =>
  menu.levels.filter((level) => level.newest === newest).map(({ name }) => name);

/** A level's bare name means its newest version. Any other name stays as it is. */
export const fullName = (typed) =>
  levelNames(true).find((name) => name.replace(/-v\d+$/, "") === typed) ?? typed;

/** Who gives this browser's hints. */
export function adviser() {
  const chosen = fullName(settings.adviser);
  return menu.policies.includes(chosen) ? chosen : menu.judge;
}

/** The adviser also reviews if it can, so that a review never goes against its hints. */
export const reviewer = () => (menu.tags[adviser()] in UNITS ? adviser() : menu.judge);

export const policySummary = (name) =>
  menu.levels.find((level) => level.name === name)?.summary ??
  (name === "secret" ? SECRET : "Named on the command line.");

/** Options for a select. `extras` follow the newest levels. */
export function policyOptions(chosen, extras = []) {
  const option = (value) =>
    html(
      "option",
      { value, selected: value === chosen, title: policySummary(value) },
      policyLabel(value),
    );
  const group = (label, names) =>
    names.length > 0 && html("optgroup", { label }, names.map(option));
  return [
    group("Levels, from the weakest", [...levelNames(true), ...extras]),
    group("From the command line", menu.policies.slice(menu.levels.length)),
    group("Earlier versions", levelNames(false)),
  ];
}
