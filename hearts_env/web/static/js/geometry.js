// Where things go on a table of a given size. Seats are listed clockwise from the bottom.

export const CARD_SHAPE = 1.4; // height over width

const TRICK_SPAN = { across: 3.2, down: 2.9 }; // in card widths
const PLATE_ROOM = 40; // from a plate's middle to clear felt below it

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export function measure(width, height, spreadOut) {
  const tall = width < 560 || width < height * 1.05;
  const size = tall ? measureTall(width, height) : measureWide(width, height);
  const { card, side, floor } = size;
  const small = card * (spreadOut ? 0.6 : 0.52);
  const smallHeight = small * CARD_SHAPE;
  const x = width / 2;
  const acrossY = 12 + smallHeight * (spreadOut ? 0.66 : 0.5); // with room to raise a card
  const toPlate = smallHeight * 0.2 + (spreadOut ? 24 : 16);
  const ceiling = acrossY + toPlate + PLATE_ROOM * (size.low ? 0.6 : 1);

  // On a phone the side seats move up and out of the trick's way, unless their cards are spread.
  const stacked = tall && !spreadOut;
  const roomAcross = stacked ? width : width - 2 * side - 2.5 * small;
  const trick = Math.min(
    card * (tall ? 1.08 : 0.88),
    (floor - ceiling) / TRICK_SPAN.down,
    roomAcross / TRICK_SPAN.across,
  );
  const y = Math.max((ceiling + floor) / 2, stacked ? floor - 1.7 * trick : 0);

  let sidePlateY = stacked ? y - trick * 0.7 - PLATE_ROOM : y;
  let sideY = sidePlateY - toPlate;
  if (spreadOut) [sideY, sidePlateY] = [y + 16, y - smallHeight * (tall ? 1.4 : 0.8) - 26];
  const around = (own, sides, across) => [
    own,
    { x: side, y: sides },
    { x, y: across },
    { x: width - side, y: sides },
  ];
  return {
    ...size,
    width,
    tall,
    small,
    trick,
    spreadOut,
    centre: { x, y },
    seats: around({ x, y: size.handY }, sideY, acrossY),
    plates: around(size.ownPlate, sidePlateY, acrossY + toPlate),
  };
}

function measureWide(width, height) {
  const low = height < 440;
  const card = clamp(Math.min(width / 11.5, height / 6), 44, 136);
  const handY = height - card * (CARD_SHAPE / 2 + 0.24);
  const corner = low || width < 900 ? 130 : 236;
  const handWidth = Math.min(width - 2 * corner - 24, card * 8.2);
  const promptY = handY - card * 0.98 - (low ? 8 : 20);
  const cornerX = Math.max((width - handWidth - corner) / 2 - 20, corner / 2);
  return {
    card,
    low,
    handY,
    handWidth,
    promptY,
    floor: promptY - (low ? 10 : 20),
    side: Math.max(width * 0.16, width / 2 - card * 4.4),
    ownPlate: { x: cornerX, y: handY },
    tool: { x: width - cornerX, y: handY },
  };
}

function measureTall(width, height) {
  const card = clamp(Math.min(width / 5.5, height / 9), 44, 112);
  const handY = height - card * CARD_SHAPE * 0.87 - 14;
  const dockY = handY - card * 1.45 - 34;
  const side = Math.max(60, width * 0.14);
  return {
    card,
    low: false,
    handY,
    handWidth: Math.min(width - 24, card * 5.6),
    promptY: dockY,
    floor: dockY - 32,
    side,
    ownPlate: { x: side, y: dockY },
    tool: { x: width - side, y: dockY },
  };
}
