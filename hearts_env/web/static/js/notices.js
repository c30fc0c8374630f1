// Things said over the table: a passing notice, and a moon.

import { byId, html, show } from "./dom.js";
import { pause } from "./settings.js";
import { sound } from "./sound.js";

const READING_TIME = 3200;
let timer;

/** A notice stays for a few seconds, or with `lasting` until the next one. "" clears it. */
export function notify(text, { lasting = false } = {}) {
  const toast = show(byId("toast"), text);
  // As a popover it stays above any dialog.
  toast.togglePopover(false);
  toast.togglePopover(Boolean(text));
  clearTimeout(timer);
  if (text && !lasting) timer = setTimeout(() => notify(""), READING_TIME);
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
