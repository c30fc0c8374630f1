// A scene as a list of cards, each with its pose, where it flies in from and where it leaves to.

import { CARD_SHAPE } from "./geometry.js";
import { sorted } from "./words.js";

const TRICK_TILTS = [2, -5, -2, 5]; // by place
const TAG_HEIGHT = 11; // pixels

export const placeOf = (scene, seat) => (seat - scene.seat + 4) % 4;

/** The trick in progress, or the one just taken. */
export const trickOf = ({ plays }) => plays.slice(-(plays.length % 4 || 4));

export function layOut(scene, size, { raised, swept, tagged }) {
  const atSeat = (seat) => ({ ...size.seats[placeOf(scene, seat)], width: size.small, turn: 0 });
  const deck = { ...size.centre, width: size.small, turn: 0 };
  const holdings = [0, 1, 2, 3].flatMap((seat) => {
    const place = placeOf(scene, seat);
    const known = sorted(place === 0 ? scene.hand : (scene.known?.[seat] ?? []));
    const cards = [...Array(scene.held[seat] - known.length).fill(null), ...known];
    return cards.map((card, position) => {
      const roomy = seat === tagged && place !== 0;
      const pose = poseInHand(place, position, cards.length, size, roomy);
      const received = place === 0 && scene.received.includes(card);
      if (raised.includes(card) && !roomy)
        pose.y -= pose.width * (size.tall || size.low ? 0.17 : 0.22);
      return {
        key: card ?? `${seat}-${position}`,
        card,
        zone: place === 0 ? "hand" : "held",
        pose,
        layer: (place === 0 ? 40 : 1) + position,
        from: received ? atSeat(scene.receives_from) : deck,
        to: place === 0 && scene.phase === "passing" ? atSeat(scene.passes_to) : null,
        delay: scene.plays.length || received ? 0 : position / 13,
      };
    });
  });
  const trick = (swept ? [] : trickOf(scene)).map(([seat, card], position) => ({
    key: card,
    card,
    zone: "trick",
    winning: seat === scene.taker,
    pose: poseInTrick(placeOf(scene, seat), size),
    layer: 20 + position,
    from: atSeat(seat),
    to: atSeat(scene.taker ?? seat),
    delay: 0,
  }));
  return [...holdings, ...trick];
}

function poseInTrick(place, { centre, trick, spots }) {
  const [across, down] = spots[place];
  const [x, y] = [centre.x + across * trick, centre.y + down * trick];
  return { x, y, width: trick, turn: TRICK_TILTS[place] };
}

function poseInHand(place, position, count, size, roomy) {
  const { card, small, handWidth, tall } = size;
  const seat = size.seats[place];
  if (place === 0 && tall) {
    const perRow = count > 7 ? Math.ceil(count / 2) : count;
    const step = Math.min((handWidth - card) / (perRow - 1 || 1), card * 0.9);
    return inRows(seat, position, count, perRow, card, step, 0.74);
  }
  if (place === 0) {
    const step = Math.min((handWidth - card) / (count - 1 || 1), card * 0.7);
    return inFan(seat, position, count, card, step, size.low ? 0.5 : 0.9);
  }
  if (!size.spreadOut) return inFan(seat, position, count, small, small * (tall ? 0.1 : 0.14), 3.6);
  const perRow = place === 2 || size.low ? count : tall ? (roomy && count > 12 ? 5 : 4) : 7;
  const step = small * (size.low ? 0.46 : 0.5);
  const rowStep = 0.6 + (roomy ? TAG_HEIGHT / (small * CARD_SHAPE) : 0);
  return inRows(seat, position, count, perRow, small, step, rowStep);
}

function inFan({ x, y }, position, count, width, step, degrees) {
  const offset = position - (count - 1) / 2;
  const sag = (offset * step * Math.sin((offset * degrees * Math.PI) / 180)) / 2;
  return { x: x + offset * step, y: y + sag, width, turn: offset * degrees };
}

function inRows({ x, y }, position, count, perRow, width, step, rowStep) {
  const row = Math.floor(position / perRow);
  const inThisRow = Math.min(perRow, count - row * perRow);
  const down = (row - (Math.ceil(count / perRow) - 1) / 2) * width * CARD_SHAPE * rowStep;
  return { x: x + ((position % perRow) - (inThisRow - 1) / 2) * step, y: y + down, width, turn: 0 };
}
