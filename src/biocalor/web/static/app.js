// Shows the page that the address names. Pages stay in the document, so nothing typed is lost between them.
import { about } from "./api.js";
import { el } from "./dom.js";
import { bar, follow } from "./jobs.js";
import { refreshModels } from "./models.js";

const links = [...document.querySelectorAll("nav a")];
const main = document.querySelector("main");
const modules = await Promise.all(links.map((link) => import(`./pages/${link.hash.slice(1)}.js`)));
const pages = new Map();

function build(link) {
  const { lead, page } = modules[links.indexOf(link)];
  const heading = el("div.heading", el("h1", { tabIndex: -1 }, link.textContent), el("p", lead));
  return main.appendChild(el("div.page", { hidden: true }, heading, page()));
}

function show(event) {
  const link = links.find(({ hash }) => hash === location.hash) ?? links[0];
  if (!pages.has(link)) pages.set(link, build(link));
  const page = pages.get(link);
  for (const other of main.children) other.hidden = other !== page;
  for (const other of links) other.ariaCurrent = other === link ? "page" : null;
  document.title = `${link.textContent} · biocalor`;
  if (event) page.querySelector("h1").focus();
}

addEventListener("hashchange", show);
// A file dropped beside its box would otherwise replace the app, and all that was typed.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
document.querySelector("footer").append(`biocalor ${about.version} · `, el("a", { href: "/openapi.json" }, "HTTP API"));
main.before(bar);
await refreshModels();
follow();
show();
