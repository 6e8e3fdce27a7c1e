// Keys and taps as one stream of presses, each with the time that the browser gave it.

let listener = null;

export function onPress(handler) {
  listener = handler;
}

// As in the booth, a letter follows the layout, and any other key is named by its place.
function nameOf({ key, code }) {
  const isPlain = /^[a-z]$/i.test(key) || (code.startsWith("Key") && /^[ -~]$/.test(key));
  if (isPlain) return key.toLowerCase();
  return code.replace(/^(Key|Digit|Numpad|Arrow)/, "").toLowerCase().slice(0, 12);
}

addEventListener("keydown", (event) => {
  const key = nameOf(event);
  const isNative = event.target.matches("input, .another *") && !["enter", "escape"].includes(key);
  if (isNative || event.isComposing || event.ctrlKey || event.altKey || event.metaKey) return;
  // Enter works the button that Tab has reached.
  const button = key === "enter" && event.target.closest("button");
  if (["space", "up", "down"].includes(key)) event.preventDefault();
  if (key && !event.repeat && !button) listener?.(key, event.timeStamp);
});

// An answer counts when the finger lands. Other buttons wait for it to lift, so that a page can
// be scrolled, and because only that lets a browser start its sound.
addEventListener("pointerdown", (event) => {
  const button = event.target.closest(".timed [data-key]");
  if (button && event.button === 0) listener?.(button.dataset.key, event.timeStamp);
});

addEventListener("click", (event) => {
  const button = event.target.closest("[data-key]");
  if (button && !(button.closest(".timed") && event.detail)) listener?.(button.dataset.key, event.timeStamp);
  // Or a later Enter would press it again.
  if (event.detail) event.target.closest("button")?.blur();
});
