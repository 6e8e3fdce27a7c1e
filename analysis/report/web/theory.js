// The lesson's four exercises. Each has a separation of its own, beside what it changes.
(() => {
  const { dragsSlider, fixed } = drawing;
  const FORM = { quantity: "Level, in standard deviations", start: 1, step: 0.1, digits: { criterion: 2, rate: 3, auc: 4 } };
  const [fixedCase, movingCase] = document.querySelectorAll(".explorer");
  const view = JSON.parse(movingCase.dataset.views)[0];

  function onSeparation(section, use) {
    const slider = section.querySelector(".separation input");
    function change() {
      section.querySelector(".separation b").textContent = fixed(slider.valueAsNumber, 1);
      use(slider.valueAsNumber, Math.round((slider.value - slider.min) / slider.step));
    }
    slider.addEventListener("input", change);
    change();
  }

  // Box & Muller (1958): two uniform numbers give two independent normal ones.
  function drawPair(separation) {
    const radius = Math.sqrt(-2 * Math.log(1 - Math.random())), angle = 2 * Math.PI * Math.random();
    return { noise: radius * Math.cos(angle), signal: separation + radius * Math.sin(angle) };
  }

  document.querySelectorAll(".slider .drags").forEach(dragsSlider);
  explore(fixedCase, FORM);
  const show = explore(movingCase, FORM);
  onSeparation(document.getElementById("separation"), (mean, step) => show({
    ...view,
    signal: { mean, sd: 1 },
    marks: view.marks.map((mark, at) => ({ ...mark, criterion: CRITERIA[step][at] })),
  }));
  const [listening, pairs] = ["listening", "pairs"].map((id) => document.getElementById(id));
  onSeparation(listening, listen(listening, drawPair, SNAP));
  onSeparation(pairs, drawMany(pairs, drawPair));
})();
