// What this server offers.

export const menu = await (await fetch("api/menu")).json();
