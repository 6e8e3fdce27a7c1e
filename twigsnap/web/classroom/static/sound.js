// Playing the server's samples, and reading the sound's own clock.

const FADE_S = 0.05;
// Only Chromium is asked for the output's delay. In Firefox, asking as the sound starts can freeze
// the tab for good, and getOutputTimestamp leaves the delay out in any case.
const IS_CHROMIUM = navigator.userAgent.includes("Chrome/");

export class Sound {
  // Made within a key press or a tap, or the browser keeps it silent.
  constructor(rateHz, sampleScale) {
    // An iPhone's silent switch would mute it otherwise.
    if (navigator.audioSession) navigator.audioSession.type = "playback";
    // At the samples' own rate. A buffer at another is interpolated crudely, and loses level.
    this.context = new AudioContext({ sampleRate: rateHz });
    this.sampleScale = sampleScale;
    this.sources = new Set();
    this.loops = new Map();
    this.looping = null;
  }

  // After a sleep, the clock's last reading is stale until the device has played again.
  async wake() {
    await this.context.resume();
    const [firstS] = this.reading();
    while (this.reading()[0] <= firstS) await new Promise((resolve) => setTimeout(resolve, 20));
  }

  // The sound's time that was leaving the device at that moment of the page's clock.
  heardAt(pageMs = performance.now()) {
    const [soundS, thenMs] = this.reading();
    return soundS + (pageMs - thenMs) / 1000;
  }

  reading() {
    const { context } = this;
    if (!IS_CHROMIUM) return [context.currentTime, performance.now()];
    const { contextTime, performanceTime } = context.getOutputTimestamp();
    return [contextTime, performanceTime];
  }

  // Returns the first clip's onset.
  play({ clips, channels, period_s: periodS, after_s: afterS }) {
    const { context } = this;
    const buffers = clips.map((clip) => {
      const text = atob(clip);
      return this.buffer(Uint8Array.from(text, (each) => each.charCodeAt(0)).buffer, channels);
    });
    // On a whole sample: between two, it would be interpolated too.
    const whole = (seconds) => Math.round(seconds * context.sampleRate) / context.sampleRate;
    const onsetS = whole(Math.max(this.heardAt() + afterS, context.currentTime + 0.15));
    buffers.forEach((buffer, place) => {
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      source.onended = () => this.sources.delete(source);
      source.start(onsetS + whole(place * periodS));
      this.sources.add(source);
    });
    return onsetS;
  }

  keepLoop({ name, channels }, bytes) {
    const sum = new Uint16Array(bytes).reduce((total, each) => total + each, 0);
    if (name !== `${bytes.byteLength}-${sum}`) throw new Error("These are not the loop's samples.");
    this.loops.set(name, this.buffer(bytes, channels));
    return true;
  }

  loop(name) {
    const { context, looping } = this;
    if (looping?.name === name) return;
    looping?.fader.gain.setTargetAtTime(0, context.currentTime, FADE_S / 5);
    looping?.source.stop(context.currentTime + 2 * FADE_S);
    this.looping = null;
    if (!name) return;
    const source = new AudioBufferSourceNode(context, { buffer: this.loops.get(name), loop: true });
    const fader = new GainNode(context, { gain: 0 });
    fader.gain.setTargetAtTime(1, context.currentTime, FADE_S / 5);
    source.connect(fader).connect(context.destination);
    source.start();
    this.looping = { name, source, fader };
  }

  silence() {
    this.sources.forEach((each) => each.stop());
    this.sources.clear();
    this.loop();
  }

  // From half floats, one channel after the other.
  buffer(bytes, channels) {
    const view = new DataView(bytes);
    const length = bytes.byteLength / 2 / channels;
    const buffer = this.context.createBuffer(channels, length, this.context.sampleRate);
    for (let channel = 0; channel < channels; channel++) {
      const samples = buffer.getChannelData(channel);
      for (let at = 0; at < length; at++) {
        const bits = view.getUint16(2 * (channel * length + at), true);
        const exponent = (bits >> 10) & 31, fraction = bits & 1023;
        const size = (exponent ? (1024 + fraction) * (1 << (exponent - 1)) : fraction) / 2 ** 24;
        samples[at] = (bits >> 15 ? -size : size) / this.sampleScale;
      }
    }
    return buffer;
  }
}
