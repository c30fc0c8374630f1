// Things said over the table: a passing notice, and a moon.

import { byId, html, show } from "./dom.js";
import { pause } from "./settings.js";
import { sound } from "./sound.js";

const READING_TIME = 3200; // milliseconds

const toast = byId("toast");
let [passing, standing, timer] = ["", "", null];

function draw() {
  show(toast, passing || standing);
  toast.hidden = !(passing || standing);
}

/** Say something for a few seconds. */
export function notify(text) {
  passing = text;
  clearTimeout(timer);
  timer = setTimeout(() => withdraw(text), READING_TIME);
  draw();
}

/** Take a notice down if it is still up. */
export function withdraw(text) {
  if (passing === text) passing = "";
  draw();
}

/** Say something whenever nothing else is being said. "" ends it. */
export function setStandingNotice(text) {
  if (text !== standing) [passing, standing] = ["", text];
  draw();
}

/** Whatever is outside the top dialog is dimmed, and is not read aloud. */
export function placeNotice() {
  const place = [...document.querySelectorAll("dialog[open]")].at(-1) ?? byId("felt");
  if (toast.parentNode !== place) place.append(toast);
}

export async function announceMoon(name) {
  const sky = html(
    "div",
    { class: "sky", role: "alert" },
    html("div", { class: "moon" }),
    html("h2", {}, `${name} shot the moon!`),
  );
  document.body.append(sky);
  sound("fanfare");
  await pause(3200);
  sky.remove();
}
