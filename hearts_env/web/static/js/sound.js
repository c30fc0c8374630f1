// Sounds made from oscillators. A note is [start, seconds, hertz, volume, wave].

import { settings } from "./settings.js";

const SOUNDS = {
  card: [[0, 0.05, 190, 0.07, "triangle"]],
  hearts: [2637, 3520, 2093, 3136, 1760, 2349].map((hz, n) => [n * 0.04, 0.5, hz, 0.05, "sine"]),
  queen: [
    [0, 0.22, 146.8, 0.09, "sawtooth"],
    [0.2, 0.22, 138.6, 0.09, "sawtooth"],
    [0.4, 1.1, 98, 0.11, "sawtooth"],
    [0.4, 1.1, 116.5, 0.12, "triangle"],
  ],
  fanfare: [523, 659, 784, 1047].map((hz, n) => [n * 0.13, 0.9, hz, 0.1, "triangle"]),
};

let context = null;

// Browsers allow sound only after the person has done something on the page.
for (const gesture of ["click", "keydown"]) {
  addEventListener(gesture, () => settings.sound && (context ??= new AudioContext()).resume());
}

export function sound(name) {
  if (!settings.sound || context?.state !== "running" || document.hidden) return;
  for (const [delay, seconds, frequency, volume, type] of SOUNDS[name]) {
    const start = context.currentTime + delay;
    const oscillator = new OscillatorNode(context, { frequency, type });
    const envelope = new GainNode(context, { gain: 0 });
    envelope.gain.setValueAtTime(0, start);
    envelope.gain.linearRampToValueAtTime(volume, start + 0.008);
    envelope.gain.exponentialRampToValueAtTime(0.0001, start + seconds);
    oscillator.connect(envelope).connect(context.destination);
    oscillator.start(start);
    oscillator.stop(start + seconds);
  }
}
