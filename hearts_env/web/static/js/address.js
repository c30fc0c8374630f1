// A place in a replay as an address, such as #12.17?seat=S&policy=master, and what is at a place.
// `seat` is null where all hands are shown, and `policy` is null where the address names none.

const SEATS = ["N", "E", "S", "W"];
const SOUTH = 2;

export function writeAddress({ index, step, seat, policy }) {
  const query = new URLSearchParams();
  if (seat !== null) query.set("seat", SEATS[seat]);
  if (policy !== null) query.set("policy", policy);
  return `#${index + 1}.${step}?${query}`.replace(/\?$/, "");
}

export function readAddress(address) {
  const [, number, step, rest] = /^#?(\d*)\.?(\d*)(.*)$/.exec(address);
  const query = new URLSearchParams(rest);
  const seat = SEATS.indexOf(query.get("seat")?.[0]?.toUpperCase());
  const place = { index: Number(number || 1) - 1, step: Number(step) };
  return { ...place, seat: seat < 0 ? null : seat, policy: query.get("policy") };
}

/** The server's answer, or else an object with an `error`. */
export async function ask(path) {
  try {
    const response = await fetch(path);
    return response.status === 404 ? { error: await response.text() } : await response.json();
  } catch {
    return { error: "The server cannot be reached." };
  }
}

function pathOf({ index, seat }, step, query) {
  if (seat === null) query.all = "";
  return `api/hand/${index}/${seat ?? SOUTH}${step}?${new URLSearchParams(query)}`;
}

export const fetchHand = (place, replay = "") => ask(replay + pathOf(place, "", {}));

/**
 * What a policy makes of one step. A judge is too slow to be asked for a whole hand at once, and is
 * quicker if it may be `brief`: the cost alone, without each card's value.
 */
export const fetchDecisions = (place, step, brief, replay = "") =>
  ask(replay + pathOf(place, `/${step}`, { policy: place.policy, ...(brief && { brief }) }));
