// Where things go on a table of a given size. Seats are listed clockwise from the bottom.

export const CARD_SHAPE = 1.4; // height over width

// How a trick lies, in card widths. A row is for where there is no height for a cross.
const CROSS = {
  across: 3.2,
  down: 2.9,
  spots: [
    [0, 0.72],
    [-1.06, 0],
    [0, -0.72],
    [1.06, 0],
  ],
};
const ROW = {
  across: 4.5,
  down: 1.9,
  spots: [
    [0.55, 0.22],
    [-1.65, 0],
    [-0.55, -0.22],
    [1.65, 0],
  ],
};
const SMALLEST_READABLE = 30; // a card's width
const PLATE_ROOM = 40; // from a plate's middle to clear felt below it
const MARGIN = 6;

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** Each plate's `room` is the width that it may grow to. `short` is for a phone held sideways. */
export function measure(width, height, { spreadOut, short }) {
  const tall = width < height * 1.05 || (width < 560 && !short);
  const low = short && !tall;
  const size = { width, tall, low, spreadOut, ...(tall ? ownTall : ownWide)(width, height, low) };
  const { sides, across, ...middle } = (low ? (spreadOut ? lowSpread : lowStacked) : others)(size);
  const around = (own, left, top) => [own, left, top, { ...left, x: width - left.x }];
  return {
    ...size,
    ...middle,
    seats: around({ x: width / 2, y: size.handY }, sides.cards, across.cards),
    plates: around(size.ownPlate, sides.plate, across.plate),
  };
}

function others({ width, tall, spreadOut, card, floor }) {
  const small = card * (spreadOut ? 0.6 : 0.52);
  const smallHeight = small * CARD_SHAPE;
  const x = width / 2;
  const acrossY = 12 + smallHeight * (spreadOut ? 0.66 : 0.5); // with room to raise a card
  const toPlate = smallHeight * 0.2 + (spreadOut ? 24 : 16);
  const ceiling = acrossY + toPlate + PLATE_ROOM;

  // On a phone the side seats move up and out of the trick's way, unless their cards are spread.
  const stacked = tall && !spreadOut;
  const side = tall
    ? Math.max(60, width * (stacked ? 0.19 : 0.14))
    : Math.max(width * 0.16, x - card * 4.4);
  const roomAcross = stacked ? width : width - 2 * side - 2.5 * small;
  const trick = Math.min(
    card * (tall ? 1.08 : 0.88),
    (floor - ceiling) / CROSS.down,
    roomAcross / CROSS.across,
  );
  const y = Math.max((ceiling + floor) / 2, stacked ? floor - 1.7 * trick : 0);

  let plateY = stacked ? y - trick * 0.7 - PLATE_ROOM : y;
  let cardsY = plateY - toPlate;
  if (spreadOut) [cardsY, plateY] = [y + 16, y - smallHeight * (tall ? 1.4 : 0.8) - 34];
  const trickEdge = x - trick * (tall ? 0.55 : CROSS.across / 2);
  const room = 2 * (Math.min(side, trickEdge - side) - MARGIN);
  return {
    small,
    trick,
    spots: CROSS.spots,
    centre: { x, y },
    across: {
      cards: { x, y: acrossY },
      plate: { x, y: acrossY + toPlate, room: tall ? room : 320 },
    },
    sides: { cards: { x: side, y: cardsY }, plate: { x: side, y: plateY, room } },
  };
}

/** The seat across gets one line at the top, with its points beside it, and the trick the rest. */
function lowStacked({ width, card, floor }) {
  const [x, small] = [width / 2, card * 0.52];
  const acrossY = 4 + small;
  const ceiling = acrossY + 21;
  const trick = Math.min(card, (floor - ceiling) / CROSS.down);
  const y = (ceiling + floor) / 2;
  const side = (x - (trick * CROSS.across) / 2) / 2;
  return {
    small,
    trick,
    spots: CROSS.spots,
    centre: { x, y },
    across: { cards: { x, y: acrossY - 10 }, plate: { x, y: acrossY, room: width - 260 } },
    sides: { cards: { x: side, y: y - 20 }, plate: { x: side, y, room: 2 * (side - MARGIN) } },
  };
}

/** The three plates and the hand across share the top line, and the other hands flank the trick. */
function lowSpread({ width, card, floor }) {
  const [x, small] = [width / 2, Math.max(card * 0.6, SMALLEST_READABLE)];
  const [row, top] = [small * 6.6, 4 + small * 0.9];
  const ceiling = top + small * 0.8;
  const lie = (floor - ceiling) / CROSS.down < SMALLEST_READABLE ? ROW : CROSS;
  const roomAcross = width - 2 * (row + 2 * MARGIN);
  const trick = Math.min(card, (floor - ceiling) / lie.down, roomAcross / lie.across);
  const y = (ceiling + floor) / 2;
  const room = (width - row - 6 * MARGIN) / 3;
  return {
    small,
    trick,
    spots: lie.spots,
    centre: { x, y },
    across: {
      cards: { x: x + 55, y: top },
      plate: { x: x - row / 2 - 3, y: 20, room: 104 },
    },
    sides: {
      cards: { x: MARGIN + row / 2, y: Math.max(y, 64 + small * 0.9) },
      plate: { x: MARGIN + room / 2, y: 20, room },
    },
  };
}

function ownWide(width, height, low) {
  const card = clamp(Math.min(width / 11.5, height / (low ? 5.6 : 6)), 44, 136);
  const handY = height - card * (CARD_SHAPE / 2 + (low ? 0.16 : 0.24));
  const least = low || width < 900 ? 118 : 248;
  const handWidth = Math.min(width - 2 * least, card * (low ? 8.6 : 8.2));
  const corner = (width - handWidth) / 2;
  const promptY = handY - card * 0.98 - (low ? 16 : 20);
  return {
    card,
    handY,
    handWidth,
    promptY,
    floor: promptY - (low ? 10 : 20),
    ownPlate: { x: corner / 2, y: handY + (low ? 10 : 0), room: corner - (low ? 10 : 20) },
    tool: { x: width - corner / 2, y: handY },
  };
}

function ownTall(width, height) {
  const card = clamp(Math.min(width / 5.5, height / 9), 44, 112);
  const handY = height - card * CARD_SHAPE * 0.87 - 14;
  const dockY = handY - card * 1.39 - 50; // with room for its points over a raised card's tag
  const corner = Math.max(60, width * 0.14);
  return {
    card,
    handY,
    handWidth: Math.min(width - 24, card * 5.6),
    promptY: dockY,
    floor: dockY - 28,
    ownPlate: { x: corner, y: dockY, room: 2 * (corner - MARGIN) },
    tool: { x: width - corner, y: dockY },
  };
}
