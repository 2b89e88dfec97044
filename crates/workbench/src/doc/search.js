const search = document.getElementById("search");
const prose = entry => [...entry.children].filter(part => !part.matches(".bits")).map(part => part.textContent);
const entries = [...document.querySelectorAll(".entry")].map(entry => [entry, prose(entry).join(" ").toLowerCase()]);

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const [entry, text] of entries) entry.hidden = !words.every(word => text.includes(word));
  for (const holder of document.querySelectorAll("section, .group, .table")) {
    holder.hidden = words.length > 0 && !holder.querySelector(".entry:not([hidden])");
  }
  const count = entries.filter(([entry]) => !entry.hidden).length;
  document.getElementById("about").hidden = words.length > 0;
  document.getElementById("found").textContent = words.length ? `${count || "Nothing"} found` : "";
}

search.addEventListener("input", () => { filter(); scrollTo(0, 0); });
// A link may lead to something that the search hides.
document.addEventListener("click", event => {
  if (event.target.closest("a")) { search.value = ""; filter(); }
});
document.addEventListener("keydown", event => {
  if (event.key === "/" && event.target !== search) { event.preventDefault(); search.focus(); }
});
