// What this browser remembers. Storage may be blocked or damaged, and then the defaults serve.

const DEFAULTS = {
  speed: "normal",
  sound: true,
  name: "",
  preset: "standard",
  short: false,
  opponents: ["Maple", "Juniper", "Clover"].map((name) => ({ name })),
};
const TEMPOS = { slow: 1.6, normal: 1, fast: 0.4 };

export function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`hearts.${key}`));
  } catch {
    return null;
  }
}

/** Storing null removes the key. */
export function store(storage, key, value) {
  try {
    if (value === null) window[storage].removeItem(`hearts.${key}`);
    else window[storage].setItem(`hearts.${key}`, JSON.stringify(value));
  } catch {
    // It lasts until the page is closed.
  }
}

export function storedKeys(prefix) {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(`hearts.${prefix}`));
    return keys.map((key) => key.slice("hearts.".length));
  } catch {
    return [];
  }
}

export const settings = { ...DEFAULTS, ...recall("localStorage", "settings") };

const tempo = () => TEMPOS[settings.speed] ?? TEMPOS.normal;
const applyTempo = () => document.documentElement.style.setProperty("--tempo", tempo());

export function remember(changes) {
  store("localStorage", "settings", Object.assign(settings, changes));
  applyTempo();
}

/** Wait for a time given at normal speed. Nobody watches a hidden tab, so it does not wait. */
export async function pause(milliseconds) {
  if (!document.hidden) await new Promise((done) => setTimeout(done, milliseconds * tempo()));
}

applyTempo();
