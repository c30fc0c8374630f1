// The player's costliest decisions in a finished hand, each with a way into the replay.

import { fetchDecisions, fetchHand, writeAddress } from "./address.js";
import { aside, closeDialog, mainButton, openDialog } from "./dialogs.js";
import { html, show } from "./dom.js";
import { miniCard } from "./faces.js";
import { reviewer } from "./levels.js";
import { nameAt } from "./people.js";
import { UNITS, policyLabel, sorted, spell } from "./words.js";

const MOST_SHOWN = 3;
const LEAST_COST = 0.3; // in either unit. A judge's noise is about as large.

// A tab of its own, so that this one keeps the seat.
const link = (label, href) => html("a", { class: "button", href, target: "_blank" }, label);

function mistake(table, frame, { cards, advice }, href) {
  const passing = frame.phase === "passing";
  const trick = frame.plays.slice(frame.plays.length - (frame.plays.length % 4));
  const held = (card) => {
    const element = miniCard(card);
    element.classList.toggle("chosen", cards.includes(card));
    element.classList.toggle("better", advice.cards.includes(card) && !cards.includes(card));
    element.classList.toggle("shaded", card in frame.barred);
    return element;
  };
  const played = ([seat, card]) => html("span", {}, `${nameAt(table, seat)} `, miniCard(card));
  const setting = passing ? `to ${nameAt(table, frame.passes_to)}` : "your lead";
  const title = passing ? "The pass" : `Trick ${Math.floor(frame.plays.length / 4) + 1}`;
  return html(
    "li",
    {},
    html(
      "p",
      { class: "setting" },
      html("b", {}, title),
      trick.length ? trick.map(played) : setting,
    ),
    html("p", { class: "minis" }, sorted(frame.hand).map(held)),
    html(
      "p",
      {},
      `You ${passing ? "passed" : "played"} ${spell(cards)}. `,
      html("strong", {}, `${spell(advice.cards)} ${UNITS[advice.unit].gain(advice.cost)}.`),
    ),
    link("Replay", href),
  );
}

/** Of the table's last finished hand. `replay` is the address of the table's replay. */
export async function openReview(table, replay) {
  const place = { index: table.finished - 1, step: 0, seat: table.you, policy: reviewer() };
  const judge = policyLabel(place.policy);
  const progress = html("progress");
  const body = html(
    "div",
    { role: "status" },
    aside(`${judge} is going through the hand…`),
    progress,
  );
  const buttons = [
    link("Replay with all hands", replay + writeAddress({ ...place, seat: null })),
    mainButton("Back", () => closeDialog("review")),
  ];
  openDialog("review", `Review of hand ${table.match.sheet.length}`, body, { buttons });

  const { frames, error } = await fetchHand(place, replay);
  if (error) return show(body, aside(error));
  const steps = [...frames.keys()].filter((step) => frames[step].decisions.length > 0);
  const judged = [];
  for (const step of steps) {
    if (!body.isConnected) return;
    const answer = await fetchDecisions(place, step, true, replay);
    if (answer.error) return show(body, aside(answer.error));
    if (answer[0].secret) {
      return show(
        body,
        aside("A secret level played for you, so this must wait for the match's end."),
      );
    }
    judged.push({ step, cost: answer[0].advice.cost ?? 0, decision: answer[0] });
    progress.value = judged.length / steps.length;
  }
  const worst = judged.filter(({ cost }) => cost >= LEAST_COST).sort((a, b) => b.cost - a.cost);
  const unit = UNITS[worst[0]?.decision.advice.unit];
  const item = ({ step, decision }) =>
    mistake(table, frames[step], decision, replay + writeAddress({ ...place, step }));
  show(
    body,
    worst.length
      ? html("ol", { class: "mistakes" }, worst.slice(0, MOST_SHOWN).map(item))
      : html("p", { class: "faultless" }, "Well played: no choice of yours cost much."),
    aside(
      `${judge} judged only on what you could see.`,
      unit ? ` A gain is its estimate of the average, in ${unit.name}.` : null,
    ),
  );
}
