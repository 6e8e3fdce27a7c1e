// The student hears pairs and picks the tiger. Returns a function that sets the separation.
function listen(root, drawPair, snap) {
  const { area, fixed } = drawing;
  // The louder source's mean peaks at START_DBFS. With the volume at +12 dB and a snap MAX_SDS above
  // that mean, the peak is still 4 dB short of clipping.
  const DB_PER_SD = 4, START_DBFS = -30, MAX_SDS = 3.5, LEAD_S = 0.3, GAP_S = 0.8, LIT_S = 0.35;
  const [test, play, again] = ["test", "play", "again"].map((name) => root.querySelector(`[data-does="${name}"]`));
  const picks = [...root.querySelectorAll("[data-pick]")], volume = root.querySelector(".volume input");
  const show = (name, text) => { root.querySelector(`[data-shows="${name}"]`).textContent = text; };
  const tallies = new Map();
  let audio, buffer, separation, tally, pair = null, isPlaying = false;

  // Made at the first press, since a browser lets a page sound only then.
  async function sound(levels, lit) {
    if (!audio) {
      audio = new AudioContext();
      buffer = new AudioBuffer({ length: snap.samples.length, sampleRate: snap.rateHz });
      buffer.copyToChannel(Float32Array.from(snap.samples), 0);
    }
    await audio.resume();
    const start = audio.currentTime + LEAD_S;
    await Promise.all(levels.map((level, at) => new Promise((onended) => {
      const sds = Math.min(MAX_SDS, level - Math.max(0, separation));
      const gain = 10 ** ((START_DBFS + volume.valueAsNumber + DB_PER_SD * sds) / 20);
      const source = Object.assign(new AudioBufferSourceNode(audio, { buffer }), { onended });
      source.connect(new GainNode(audio, { gain })).connect(audio.destination);
      source.start(start + at * GAP_S);
      for (const after of [0, LIT_S]) {
        setTimeout(() => lit[at].classList.toggle("sounding", !after), 1000 * (LEAD_S + at * GAP_S + after));
      }
    })));
  }

  function update(verdict) {
    const share = (count) => tally.pairs ? fixed(count / tally.pairs, 4) : "–";
    root.querySelector(".verdict").textContent = verdict;
    play.textContent = pair ? "Play it again" : "Play a pair";
    for (const each of picks) each.setAttribute("aria-disabled", !pair || isPlaying);
    show("pairs", tally.pairs);
    show("share", share(tally.right));
    show("louder", share(tally.louder));
    show("area", fixed(area({ mean: 0, sd: 1 }, { mean: separation, sd: 1 }), 4));
  }

  const invitation = () => pair ? "Which was the tiger?"
    : separation < 0 ? "The tiger is now the quieter, on average. Picking the louder scores the AUC, and picking the quieter scores 1 minus it."
    : "Play a pair. If you hear nothing, check that the device is not muted.";

  async function perform(levels, lit) {
    isPlaying = true;
    update("Listen…");
    await sound(levels, lit);
    isPlaying = false;
    update(invitation());
  }

  function answer(pick) {
    if (!pair || isPlaying) return;
    const { noise, signal, tiger } = pair, gapDb = fixed(DB_PER_SD * Math.abs(signal - noise), 1);
    tally.pairs += 1;
    tally.right += pick === tiger;
    tally.louder += signal > noise;
    pair = null;
    update(`${pick === tiger ? "Right" : "Wrong"}: the tiger was ${tiger ? "second" : "first"}. ` +
      `It was ${gapDb} dB ${signal > noise ? "louder" : "quieter"} than the prairie.`);
  }

  // Each separation keeps its own tally, so that moving the slider loses nothing.
  function separate(mean) {
    if (mean !== separation) pair = null;
    if (!tallies.has(mean)) tallies.set(mean, { pairs: 0, right: 0, louder: 0 });
    [separation, tally] = [mean, tallies.get(mean)];
    update(invitation());
  }

  test.addEventListener("click", () => isPlaying || perform([Math.max(0, separation)], [test]));
  play.addEventListener("click", () => {
    if (isPlaying) return;
    pair ??= { ...drawPair(separation), tiger: Number(Math.random() < 0.5) };
    perform(pair.tiger ? [pair.noise, pair.signal] : [pair.signal, pair.noise], picks);
  });
  picks.forEach((each, at) => each.addEventListener("click", () => answer(at)));
  again.addEventListener("click", () => {
    pair = null;
    tallies.delete(separation);
    separate(separation);
  });
  return separate;
}
