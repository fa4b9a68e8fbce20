// The pieces that pages share.
import { h } from "./dom.js";

export const HIDDEN = "hidden";
export const PAGE_SIZE = 25;

const numbers = new Intl.NumberFormat("en");
const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export const number = (n) => numbers.format(n);
export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const clip = (text = "", length = 240) => (text.length > length ? `${text.slice(0, length).replace(/\p{Surrogate}$/u, "")}…` : text);
export const time = (stamp) => h("time", { datetime: stamp, title: stamp }, times.format(new Date(stamp)));
export const badge = (state, label = state) => h(`span.badge.${state}`, label);
export const quote = (text) => (text ? h("q", clip(text)) : null);

export function href(page, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return `#/${page}${query && "?"}${query}`;
}

export const recordLink = (id) => h("a.id", { href: href("record", { id }), title: id }, clip(id, 80));

// mention is recordLink for a record that the caller may be unable to read.
export const mention = (id) => (id === HIDDEN ? h("span.muted", "a hidden record") : recordLink(id));

const verbs = {
  sr_ingested: "stored", sr_synced: "synced", sr_updated: "updated", sr_deleted: "forgotten", sr_undeleted: "undeleted",
  sr_invalidated: "made stale", sr_superseded: "superseded", sr_expired: "expired", sr_revoked: "revoked",
  sr_readmitted: "readmitted", sr_erased: "erased", correction_attached: "corrected", adjustment_attached: "adjusted",
};

export const verb = (type) => verbs[type] ?? type.replaceAll("_", " ");
export const whatHappened = (cause) => [mention(cause.id), ` was ${verbs[cause.event_type] ?? "changed"}`];
export const byWhom = (cause) => h("span.meta", cause.actor_profile && `${cause.actor_profile} · `, time(cause.timestamp));

export function heading(title, lead, ...actions) {
  return h("div.heading", h("div", h("h1", title), lead && h("p.muted", lead)), h("div.actions", actions));
}

export const card = (title, ...body) => h("section.card", title && h("h2", title), body);
export const rows = (items, whenEmpty) => (items.length > 0 ? h("ul.rows", items) : h("p.empty", whenEmpty));
export const row = (main, ...aside) => h("li", h("div.main", main), h("div.aside", aside));
export const button = (label, onclick, kind = "plain") => h(`button.${kind}`, { type: "button", onclick }, label);

export function recordRow(record, ...actions) {
  const title = h("div.line", recordLink(record.id), h("span.meta", record.lane, record.scope && ` · ${record.scope}`));
  return row([title, h("p.text", clip(record.content))], badge(record.state), actions);
}

// facts lists the names and values of an object, without those that have no value.
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value && value.length !== 0);
  return h("dl.facts", known.map(([name, value]) => [h("dt", name), h("dd", value)]));
}

export const joined = (nodes) => nodes.flatMap((node, i) => (i > 0 ? [", ", node] : [node]));

// pager keeps the cursor in the address, so that Back and a reload both work.
export function pager(page, params, next, name = "cursor") {
  if (!next && !params[name]) return null;
  const link = (cursor, label) => h("a.button", { href: href(page, { ...params, [name]: cursor }) }, label);
  return h("div.pager", params[name] && link("", "First page"), next && link(next, "Next page"));
}

// tabs takes pairs of a value and its label. The first is the default.
export function tabs(page, params, name, choices) {
  const current = params[name] ?? choices[0][0];
  return h("div.tabs", choices.map(([value, label]) =>
    h("a", { href: href(page, { ...params, cursor: "", [name]: value }), "aria-current": value === current && "true" }, label)));
}
