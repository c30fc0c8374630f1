// The settings dialog.

import { checkbox, field, openDialog } from "./dialogs.js";
import { html, options } from "./dom.js";
import { adviser, policyOptions } from "./levels.js";
import { remember, settings } from "./settings.js";
import { nameInput } from "./setup.js";

const SPEEDS = [
  ["slow", "Slow"],
  ["normal", "Normal"],
  ["fast", "Fast"],
];

/** A name that the table has refused does not stay in its field. */
export function resetNameFields({ seats, you }) {
  for (const input of document.querySelectorAll("[name=own-name]")) input.value = seats[you].name;
}

export function nameField(table, send) {
  const onchange = ({ target }) => {
    const name = target.value.trim();
    if (name) send({ type: "rename", name });
  };
  const value = table.seats[table.you].name;
  return field("Your name", nameInput({ name: "own-name", value, onchange }));
}

function picker(key, choices) {
  const onchange = ({ target }) => remember({ [key]: target.value });
  return html("select", { name: key, onchange, autofocus: true }, choices);
}

export function openSettings(table, send) {
  const onchange = ({ target }) => remember({ sound: target.checked });
  openDialog("preferences", "Settings", [
    table && nameField(table, send),
    field("Speed", picker("speed", options(SPEEDS, settings.speed))),
    field("Hints from", picker("adviser", policyOptions(adviser()))),
    checkbox("Sound", { name: "sound", checked: Boolean(settings.sound), onchange }),
  ]);
}
