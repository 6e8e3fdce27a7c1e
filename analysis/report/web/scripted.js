// Runs before anything is drawn, so that what needs a script is never shown without one.
document.documentElement.classList.add("scripted");
