// The cards' artwork, 100 by 140.

import { html, svg } from "./dom.js";
import { colourOf, rankOf, spoken } from "./words.js";

const SHAPES = {
  C: "M0-49a22 22 0 0 1 15 38 22 22 0 1 1-11 29c1 14 5 24 13 31h-34c8-7 12-17 13-31a22 22 0 1 1-11-29 22 22 0 0 1 15-38z",
  D: "M0-50Q16-22 40 0 16 22 0 50-16 22-40 0-16-22 0-50z",
  S: "M0-50C9-33 45-14 45 11 45 25 35 33 24 33 15 33 8 29 4 22 5 35 9 43 17 49H-17C-9 43-5 35-4 22-8 29-15 33-24 33-35 33-45 25-45 11-45-14-9-33 0-50z",
  H: "M0 47C-9 32-48 9-48-19-48-36-36-46-23-46-12-46-4-40 0-29 4-40 12-46 23-46 36-46 48-36 48-19 48 9 9 32 0 47z",
};

// The heights of the pips in the two outer columns, and in the middle one.
const PIPS = {
  2: [[], [34, 106]],
  3: [[], [34, 70, 106]],
  4: [[34, 106], []],
  5: [[34, 106], [70]],
  6: [[34, 70, 106], []],
  7: [[34, 70, 106], [52]],
  8: [
    [34, 70, 106],
    [52, 88],
  ],
  9: [[31, 57, 83, 109], [70]],
  T: [
    [31, 57, 83, 109],
    [44, 96],
  ],
};

// The top half of each court card, as [paint, path] from back to front.
const ROBE = [
  ["robe", "M28 70c0-11 8-16 22-16s22 5 22 16z"],
  ["gold", "M38 55.5 50 66l12-10.5 3 1.5-15 13-15-13z"],
];
const HEAD = [
  ["skin", "M41.5 37h17v9a8.5 9.5 0 0 1-17 0z"],
  ["line", "M44.5 43.5q1.7 1.5 3.4 0m4.2 0q1.7 1.5 3.4 0"],
];
const COURTS = {
  J: [
    ["gold", "M39 36h22l2 15q-4 3-7 0H44q-3 3-7 0z"],
    ...ROBE,
    ...HEAD,
    ["line", "M47.5 50q2.5 1.6 5 0"],
    ["gold", "M54 31q1-11 14-11-2 10-14 11z"],
    ["robe", "M36 38q-1-11 14-11t14 11z"],
  ],
  Q: [
    ["hair", "M40 35h20q2 9 6 17 1 6-8 7H42q-9-1-8-7 4-8 6-17z"],
    ...ROBE,
    ...HEAD,
    ["lips", "M47.3 50q2.7-1.4 5.4 0-2.7 3-5.4 0z"],
    ["gold", "M40 38l-3-11q5 5 8 3 3-2 5-8 2 6 5 8 3 2 8-3l-3 11q-10-3-20 0z"],
  ],
  K: [
    ["hair", "M39 36h22l2 16H37z"],
    ...ROBE,
    ...HEAD,
    ["hair", "M41 46q4 4 9 1.5 5 2.5 9-1.5 1 11-9 16-10-5-9-16z"],
    ["gold", "M39 38l-2-15 7 6 6-9 6 9 7-6-2 15z"],
  ],
};

const HALF_TURN = "rotate(180 50 70)";
const bothWays = (draw) => [svg("g", {}, draw()), svg("g", { transform: HALF_TURN }, draw())];

const pip = (suit, x, y, size, turn = 0) =>
  svg("path", {
    d: SHAPES[suit],
    transform: `translate(${x} ${y}) rotate(${turn}) scale(${size / 100})`,
  });

function index(card, x, y, size) {
  const squeeze = card[0] === "T" && { textLength: size * 0.95, lengthAdjust: "spacingAndGlyphs" };
  return [
    svg("text", { x, y, "font-size": size, ...squeeze }, rankOf(card)),
    pip(card[1], x, y + size * 0.5, size * 0.62),
  ];
}

function middle([rank, suit]) {
  if (rank === "A") return pip(suit, 50, 70, 48);
  if (rank in COURTS) {
    const figure = () => COURTS[rank].map(([paint, d]) => svg("path", { class: paint, d }));
    const panel = svg("rect", { class: "panel", x: 26, y: 15, width: 48, height: 110, rx: 4 });
    return [panel, bothWays(figure)];
  }
  const [outer, inner] = PIPS[rank];
  const spots = [
    ...outer.flatMap((y) => [
      [36, y],
      [64, y],
    ]),
    ...inner.map((y) => [50, y]),
  ];
  return spots.map(([x, y]) => pip(suit, x, y, 20, y > 70 ? 180 : 0));
}

/** A plain face has one large index, for cards that are drawn small. */
export const face = (card, plain = false) =>
  svg(
    "svg",
    { class: `face ${colourOf(card[1])}`, viewBox: "0 0 100 140", "aria-hidden": "true" },
    plain
      ? [index(card, 24, 40, 40), pip(card[1], 65, 103, 52)]
      : [middle(card), bothWays(() => index(card, 13.5, 25, 22))],
  );

export const suitIcon = (suit) =>
  svg(
    "svg",
    { class: `suit ${colourOf(suit)}`, viewBox: "-50 -50 100 100", "aria-hidden": "true" },
    pip(suit, 0, 0, 100),
  );

/** A card small enough for a line of text. */
export const miniCard = (card) =>
  html(
    "span",
    { class: `mini ${colourOf(card[1])}`, role: "img", "aria-label": spoken(card) },
    rankOf(card),
    suitIcon(card[1]),
  );
