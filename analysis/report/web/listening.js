// The exercise in which the student hears pairs of snaps, and picks the tiger.

import { area, find, fixed, readout } from "./drawing.js";
import { drawPair } from "./pairs.js";

/** @import { Pair } from "./pairs.js" */
/** @typedef {{rateHz: number, samples: number[]}} Snap Its peak is 1. */
/** @typedef {{pairs: number, right: number, louder: number}} Tally */

// The louder source's mean peaks at START_DBFS. With the volume at +12 dB and a snap MAX_SDS above
// that mean, the peak is still 4 dB short of clipping.
const DB_PER_SD = 4, START_DBFS = -30, MAX_SDS = 3.5;
const LEAD_S = 0.3, GAP_S = 0.8, LIT_S = 0.35;

/**
 * Sets the exercise up, and returns a function that sets the separation.
 * @param {Element} root
 * @param {Snap} snap
 */
export function listen(root, snap) {
  const [test, play, again] = ["test", "play", "again"].map((name) => find(root, `[data-does="${name}"]`, HTMLElement));
  const picks = [...root.querySelectorAll("[data-pick]")], volume = find(root, ".volume input", HTMLInputElement);
  /** @type {Map<number, Tally>} Each separation keeps its own, so that moving the slider loses nothing. */
  const tallies = new Map();
  /** @type {AudioContext} Made at the first press, since a browser lets a page sound only then. */
  let audio;
  /** @type {AudioBuffer} */
  let buffer;
  /** @type {Tally} */
  let tally;
  /** @type {Pair & {tiger: number} | null} The pair that awaits an answer. The tiger's place is 0 or 1. */
  let pair = null;
  let separation = NaN, isPlaying = false;

  /**
   * Plays a snap at each level in turn, and lights a button with each.
   * @param {number[]} levels
   * @param {Element[]} lit
   */
  async function sound(levels, lit) {
    if (!audio) {
      audio = new AudioContext();
      buffer = new AudioBuffer({ length: snap.samples.length, sampleRate: snap.rateHz });
      buffer.copyToChannel(Float32Array.from(snap.samples), 0);
    }
    await audio.resume();
    const startS = audio.currentTime + LEAD_S;
    const endings = levels.map((level, at) => {
      const sds = Math.min(MAX_SDS, level - Math.max(0, separation));
      const gain = 10 ** ((START_DBFS + volume.valueAsNumber + DB_PER_SD * sds) / 20);
      const source = new AudioBufferSourceNode(audio, { buffer });
      source.connect(new GainNode(audio, { gain })).connect(audio.destination);
      source.start(startS + at * GAP_S);
      const onsetMs = 1000 * (LEAD_S + at * GAP_S);
      setTimeout(() => lit[at].classList.add("sounding"), onsetMs);
      setTimeout(() => lit[at].classList.remove("sounding"), onsetMs + 1000 * LIT_S);
      return new Promise((resolve) => source.onended = resolve);
    });
    await Promise.all(endings);
  }

  /** @param {string} verdict */
  function update(verdict) {
    const share = (/** @type {number} */ count) => tally.pairs ? fixed(count / tally.pairs, 4) : "–";
    find(root, ".verdict", HTMLElement).textContent = verdict;
    play.textContent = pair ? "Play it again" : "Play a pair";
    for (const pick of picks) pick.setAttribute("aria-disabled", String(!pair || isPlaying));
    readout(root, "pairs").textContent = String(tally.pairs);
    readout(root, "share").textContent = share(tally.right);
    readout(root, "louder").textContent = share(tally.louder);
    readout(root, "area").textContent = fixed(area({ mean: 0, sd: 1 }, { mean: separation, sd: 1 }), 4);
  }

  function invitation() {
    if (pair) return "Which was the tiger?";
    if (separation >= 0) return "Play a pair. If you hear nothing, check that the device is not muted.";
    return "The tiger is now the quieter, on average. " +
      "Picking the louder scores the AUC, and picking the quieter scores 1 minus it.";
  }

  /**
   * @param {number[]} levels
   * @param {Element[]} lit
   */
  async function perform(levels, lit) {
    isPlaying = true;
    update("Listen…");
    await sound(levels, lit);
    isPlaying = false;
    update(invitation());
  }

  /** @param {number} pick */
  function answer(pick) {
    if (!pair || isPlaying) return;
    const { noise, signal, tiger } = pair, gapDb = fixed(DB_PER_SD * Math.abs(signal - noise), 1);
    tally.pairs += 1;
    if (pick === tiger) tally.right += 1;
    if (signal > noise) tally.louder += 1;
    pair = null;
    const verdict = `${pick === tiger ? "Right" : "Wrong"}: the tiger was ${tiger ? "second" : "first"}.`;
    update(`${verdict} It was ${gapDb} dB ${signal > noise ? "louder" : "quieter"} than the prairie.`);
  }

  /** @param {number} mean */
  function separate(mean) {
    if (mean !== separation) pair = null;
    separation = mean;
    tally = tallies.get(mean) ?? { pairs: 0, right: 0, louder: 0 };
    tallies.set(mean, tally);
    update(invitation());
  }

  test.addEventListener("click", () => isPlaying || perform([Math.max(0, separation)], [test]));
  play.addEventListener("click", () => {
    if (isPlaying) return;
    pair ??= { ...drawPair(separation), tiger: Number(Math.random() < 0.5) };
    perform(pair.tiger ? [pair.noise, pair.signal] : [pair.signal, pair.noise], picks);
  });
  picks.forEach((button, pick) => button.addEventListener("click", () => answer(pick)));
  again.addEventListener("click", () => {
    pair = null;
    tallies.delete(separation);
    separate(separation);
  });
  return separate;
}
