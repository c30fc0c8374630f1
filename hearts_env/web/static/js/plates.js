// A seat's name plate: who they are, their total, and the points they have taken in this hand.

import { html, show } from "./dom.js";
import { miniCard, suitIcon } from "./faces.js";
import { SUIT_NAMES, figure, signed, sorted } from "./words.js";

export function drawPlate(element, scene, seat, { name, note, active, won }) {
  const taken = sorted(scene.taken[seat]);
  const hearts = taken.filter((card) => card[1] === "H").length;
  const voids = scene.voids?.[seat] ?? [];
  const points = scene.points[seat];
  element.classList.toggle("active", active);
  element.classList.toggle("won", Boolean(won));
  element.dataset.seat = seat;
  show(
    element,
    html("span", { class: "avatar", "aria-hidden": "true" }, [...name][0]?.toUpperCase()),
    html("span", { class: "who" }, html("b", { title: name }, name), html("small", {}, note)),
    html(
      "span",
      { class: "total", title: "Total of the scored hands, and points taken since" },
      figure(scene.totals[seat]),
      Boolean(won) && html("small", { role: "img", "aria-label": "Winner" }, "♛"),
      points !== 0 && html("small", {}, signed(points)),
    ),
    html(
      "span",
      { class: "taken" },
      hearts > 0 &&
        html("span", { class: "mini red", title: "Hearts taken" }, suitIcon("H"), `×${hearts}`),
      taken.filter((card) => card[1] !== "H").map(miniCard),
      voids.length > 0 &&
        html(
          "span",
          {
            class: "mini void",
            title: `Has no ${voids.map((suit) => SUIT_NAMES[suit]).join(" or ")}`,
          },
          "no ",
          voids.map(suitIcon),
        ),
    ),
  );
}
