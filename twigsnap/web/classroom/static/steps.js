// Each kind of step, from its screen to its answer. One that is broken off throws.

import { onPress } from "./keys.js";
import { answers, button, drawFeedback, drawPage, drawTrial, element, keyName, light, marks } from "./screens.js";

// A press can reach the page a little after it was made.
const LATE_PRESS_S = 0.05;

export class Steps {
  constructor(sound, words, signal) {
    Object.assign(this, { sound, words, signal });
  }

  // Asks `press` at each press and `frame` at each frame, until one of them gives something.
  until({ press, frame }) {
    const { signal } = this;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      let request;
      const end = (settle, value) => {
        onPress(null);
        cancelAnimationFrame(request);
        signal.removeEventListener("abort", abort);
        settle(value);
      };
      const abort = () => end(reject, signal.reason);
      const offer = (value) => value && end(resolve, value);
      const tick = () => {
        request = requestAnimationFrame(tick);
        offer(frame());
      };
      signal.addEventListener("abort", abort);
      onPress((key, pageMs) => offer(press?.(key, pageMs)));
      if (frame) tick();
    });
  }

  async feedback(shown) {
    drawFeedback(shown);
    const endMs = performance.now() + 1000 * shown.seconds;
    await this.until({ frame: () => performance.now() >= endMs });
  }

  async page(step) {
    const { words } = this, { sound, keys } = step;
    const named = { r: words.replay_button, f9: words.skip_button, space: words.continue_button };
    const isAnswer = (key) => step.labels.some((each) => each.key === key);
    // The key check takes any key, and can be skipped.
    const offered = Object.keys(named).filter((key) => !isAnswer(key) && (keys ?? ["f9"]).includes(key));
    const buttons = offered.map((key) => button(key, key === "space" && "main", named[key]));
    const controls = [step.labels.length && answers(step.labels, !keys || keys.some(isAnswer)), element("div", "buttons", ...buttons)];
    const row = sound && marks(step.marks_each_cue ? sound.clips.length : 1);
    drawPage(sound ? "listening" : "page", step, row, ...controls);
    if (sound) {
      const later = document.querySelectorAll("#screen > :is(.answers, .buttons, footer)");
      later.forEach((each) => each.classList.add("unlit"));
      const onsetS = this.sound.play(sound);
      const frame = () => {
        const { lit, isOver } = markAt(sound, this.sound.heardAt() - onsetS);
        light(row, isOver ? null : step.marks_each_cue ? lit : 0);
        return isOver;
      };
      await this.until({ frame });
      later.forEach((each) => each.classList.remove("unlit"));
      document.getElementById("screen").dataset.kind = "page";
    }
    return this.until({ press: (key) => (!keys || keys.includes(key)) && { key } });
  }

  async trial(step) {
    const { sound, view } = step;
    const row = marks(sound.clips.length), caption = element("p", "caption");
    drawTrial("trial", view, element("div", "stage", row, caption));
    const onsetS = this.sound.play(sound);
    const answer = await this.timed(step, (pageMs) => this.sound.heardAt(pageMs) - onsetS, (nowS) => {
      const { lit, isOver } = markAt(sound, nowS);
      light(row, lit);
      const words = isOver ? view.question : lit === null ? "" : view.listen;
      if (caption.textContent !== words) caption.textContent = words;
    });
    this.soundEndsS = onsetS + step.opens_s + sound.sound_s;
    return { ...answer, onset_s: onsetS };
  }

  // An answer leaves at once, but nothing follows it until its sound is over.
  soundOver() {
    return this.until({ frame: () => !(this.sound.heardAt() < this.soundEndsS) });
  }

  async follow_up(step) {
    drawTrial("follow_up", step.view, element("div", "stage", element("p", "caption", step.view.question)));
    const shownMs = await new Promise(requestAnimationFrame);
    return this.timed(step, (pageMs) => (pageMs - shownMs) / 1000, () => {});
  }

  timed({ view, opens_s: opensS, closes_s: closesS }, secondsAt, redraw) {
    let early = 0;
    return this.until({
      press(key, pageMs) {
        const rtS = secondsAt(pageMs);
        if (!view.labels.some((each) => each.key === key) || rtS > (closesS ?? Infinity)) return null;
        if (rtS >= opensS) return { key, rt_s: rtS, early_presses: early };
        early += 1;
        return null;
      },
      frame() {
        const nowS = secondsAt(performance.now());
        redraw(nowS);
        return nowS > (closesS ?? Infinity) + LATE_PRESS_S && { early_presses: early };
      },
    });
  }

  // Nothing is chosen at first, and a choice must be confirmed, so no stray key answers.
  choice(step) {
    const { options } = step, count = options.length;
    const rows = options.map(({ key, label }, place) => button(`option ${place}`, "", keyName(key), label));
    const confirm = Object.assign(button("space", "main", this.words.continue_button), { disabled: true });
    drawPage("choice", step, null, element("div", "options", ...rows), element("div", "buttons", confirm));
    let chosen = null;
    const press = (key) => {
      if (["space", "enter"].includes(key)) return chosen !== null && { place: chosen };
      const named = options.findIndex((each, place) => [each.key, `option ${place}`].includes(key));
      if (named >= 0) chosen = named;
      else if (key === "down") chosen = ((chosen ?? -1) + 1) % count;
      else if (key === "up") chosen = ((chosen ?? 0) + count - 1) % count;
      rows.forEach((row, place) => row.setAttribute("aria-pressed", place === chosen));
      confirm.disabled = chosen === null;
      return null;
    };
    return this.until({ press });
  }

  typing(step) {
    const box = Object.assign(element("input"), { value: step.typed, maxLength: step.max_length, autocomplete: "off" });
    box.setAttribute("aria-label", step.body);
    if (step.is_unsigned_number) box.inputMode = "decimal";
    // A pause draws the step again, and must not empty the box.
    box.oninput = () => (step.typed = box.value);
    drawPage("typing", step, null, box, element("div", "buttons", button("enter", "main", this.words.continue_button)));
    box.focus();
    return this.until({ press: (key) => key === "enter" && { typed: box.value } });
  }
}

function markAt({ clips, period_s: periodS, mark_s: markS, mark_lead_s: leadS }, sinceOnsetS) {
  const sinceS = sinceOnsetS + leadS, place = Math.floor(sinceS / periodS);
  const isOver = sinceS >= (clips.length - 1) * periodS + markS;
  return { lit: !isOver && place >= 0 && sinceS - place * periodS < markS ? place : null, isOver };
}
