// What this server offers.

import { ask } from "./address.js";

export const menu = await (await fetch("api/menu")).json();

/** A table's replay gains hands and players while it is open. */
export async function refreshMenu() {
  if (menu.growing) Object.assign(menu, await ask("api/menu"));
}
