// A search result opens at the word. Sphinx marks it, but leaves the page at its top.
"use strict";

// In the address too, since Firefox shares no storage between pages that are opened from files.
document.addEventListener("click", ({ target }) => {
  const link = target.closest("ul.search a");
  if (link) link.search = new URLSearchParams({ highlight: new URLSearchParams(location.search).get("q") });
});

addEventListener("load", () => setTimeout(() => {
  const marks = location.hash ? [] : [...document.querySelectorAll("article .highlighted")];
  const shown = marks.find(mark => !mark.closest("details")) ?? marks[0]?.closest("details");
  shown?.scrollIntoView({ block: "center", behavior: "instant" });
}, 50));
