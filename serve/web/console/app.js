// Shows the page that the address names, and draws it again when the store changes.
import { acceptLink, call, useToken } from "./api.js";
import { field } from "./dialog.js";
import { h } from "./dom.js";
import { effects } from "./effects.js";
import { overview } from "./overview.js";
import { card, heading, href, number } from "./parts.js";
import { record } from "./record.js";
import { records, search } from "./records.js";
import { stale } from "./stale.js";

const pages = new Map(Object.entries({ overview, record, records, search, stale, effects }));
const main = document.querySelector("main");
const query = document.querySelector("#search input");
const FOCUSABLE = "a, button, [tabindex]";

let latest = 0; // a slow page must not replace a later one
let shownAddress; // of the page on screen
let shownSeq; // the last event that it reflects, or undefined if the store could not be read

async function show() {
  const turn = ++latest;
  const address = location.hash;
  const [, path, params] = address.match(/^#?\/?([^?]*)\??(.*)$/);
  const name = pages.has(path) ? path : "overview";
  let stats, content;
  main.ariaBusy = String(address !== shownAddress);
  try {
    stats = await call("stats");
    content = await pages.get(name)(Object.fromEntries(new URLSearchParams(params)), stats);
  } catch (error) {
    content = error.status === 401 ? signIn(error) : [heading("This page cannot be shown"), h("p.notice.deleted", error.message)];
  }
  if (turn !== latest) return;
  main.ariaBusy = "false";
  shownSeq = stats?.audit_seq;
  showCounts(name, stats);
  (address === shownAddress ? redraw : arrive)(h(`div.page.${name}-page`, content));
  shownAddress = address;
}

function arrive(page) {
  main.replaceChildren(page);
  document.title = `${(page.querySelector("h1 > .id") ?? page.querySelector("h1")).textContent} · Premise`;
  if (document.activeElement !== query) {
    query.value = page.querySelector(".search-page h1 q")?.textContent ?? "";
    main.focus({ preventScroll: true });
  }
  centreGraph();
  scrollTo(0, 0);
}

// centreGraph puts the record in the middle, or as far to the right as brings its root cause into view.
function centreGraph() {
  const node = main.querySelector(".node[aria-current]");
  if (!node) return;
  const frame = node.closest(".graph");
  frame.scrollTo(node.offsetLeft + (node.offsetWidth - frame.clientWidth) / 2, node.offsetTop + (node.offsetHeight - frame.clientHeight) / 2);
  for (const shown of [frame.querySelector(".node:has(.flag)"), node]) shown?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// redraw keeps the reader's place.
function redraw(page) {
  if (page.isEqualNode(main.firstChild)) return;
  const focused = document.activeElement;
  const twins = () => [...main.querySelectorAll(FOCUSABLE)].filter((element) => element.href === focused.href && element.className === focused.className);
  const position = twins().indexOf(focused);
  const { scrollLeft = 0, scrollTop = 0 } = main.querySelector(".graph") ?? {};
  main.replaceChildren(page);
  main.querySelector(".graph")?.scrollTo(scrollLeft, scrollTop);
  twins()[position]?.focus({ preventScroll: true });
}

function showCounts(name, stats) {
  const count = (id, n) => (document.getElementById(id).textContent = n > 0 ? number(n) : "");
  count("stale-count", stats?.records.stale);
  count("effect-count", stats?.effects.unresolved);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.dataset.page === name ? "page" : null;
  showLink(stats !== undefined);
}

function showLink(live) {
  Object.assign(document.getElementById("link"), { textContent: live ? "Live" : "Offline", className: live ? "valid" : "deleted" });
}

function signIn(refusal) {
  if (refusal.field === "key") return [heading("Open the console's link"), h("p.muted", "Use the link that “premise console” printed in its terminal.")];
  const onsubmit = (event) => {
    event.preventDefault();
    useToken(new FormData(event.target).get("token").trim());
    event.target.querySelector(".notice").textContent = "Checking the token…"; // which also makes a second refusal redraw the form
    show();
  };
  return [heading("Sign in"), card(null, h("form.sign-in", { onsubmit },
    field("Token", h("input", { name: "token", type: "password", required: true, autocomplete: "off" }), "Make one with: premise token create operator"),
    h("p.notice.deleted", sessionStorage.getItem("token") && refusal.message), h("button.primary", "Sign in")))];
}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// follow waits for any one event and then reads the page afresh, so a cascade
// is not sent to the browser. It rests while the tab is hidden, to leave the
// browser's few connections to other tabs, and in proportion to a slow page.
async function follow() {
  let waiting;
  document.addEventListener("visibilitychange", () => waiting?.abort());
  for (let rest = 0; ; await sleep(rest)) {
    rest = 1000;
    if (document.hidden || document.querySelector("dialog, .sign-in")) continue;
    try {
      waiting = new AbortController();
      const news = shownSeq === undefined || (await call("feed", { since_seq: shownSeq, wait_ms: 20000, limit: 1 }, waiting.signal)).events.length > 0;
      const start = performance.now();
      if (news) await show();
      rest = Math.max(rest, 4 * (performance.now() - start));
    } catch {
      if (waiting.signal.aborted) continue;
      shownSeq = undefined;
      showLink(false);
    }
  }
}

document.getElementById("search").addEventListener("submit", (event) => {
  event.preventDefault();
  if (query.value.trim()) location.hash = href("search", { q: query.value.trim() });
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, textarea, dialog")) return;
  event.preventDefault();
  query.focus();
  query.select();
});
addEventListener("changed", show);
addEventListener("hashchange", () => acceptLink().then(show));
acceptLink().then(show).then(follow);
