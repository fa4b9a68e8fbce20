// Finding records: by their words, or by state and lane.
import { call, orNothing } from "./api.js";
import { h } from "./dom.js";
import { card, heading, joined, number, PAGE_SIZE, pager, plural, recordLink, recordRow, rows, tabs } from "./parts.js";

const STATES = ["valid", "stale", "expired", "corrected", "superseded", "revoked", "deleted", "erased"];

const laneTabs = (page, params, lanes) => tabs(page, params, "lane", [["", "all lanes"], ...lanes.map((lane) => [lane, lane])]);

export async function records(params, stats) {
  const page = await call("list", { state: params.state, lane: params.lane, cursor: params.cursor, limit: PAGE_SIZE });
  const states = STATES.map((state) => [state, [state, " ", h("span.meta", number(stats.records[state]))]]);
  return [
    heading("Records", "In the order they were first written. Only valid ones are served."),
    tabs("records", params, "state", states), laneTabs("records", params, stats.lanes),
    card(null, rows(page.records.map((record) => recordRow(record)), "There are none."), pager("records", params, page.next)),
  ];
}

export async function search(params, stats) {
  const [exact, { hits, withheld, next }] = await Promise.all([
    call("nearby", { id: params.q }).catch(orNothing("not_found", "invalid", "too_large")),
    call("search", { query: params.q, lane: params.lane, cursor: params.cursor, limit: PAGE_SIZE }),
  ]);
  return [
    heading(["Search for ", h("q", params.q)]), laneTabs("search", params, stats.lanes),
    exact && card("The record with that id", rows([recordRow(exact.record)])),
    withheld.count > 0 && h("div.notice.stale", h("div", h("strong", `${plural(withheld.count, "matching record")} withheld`), " as stale or corrected: ",
      joined(withheld.sample.map(({ id }) => recordLink(id))), withheld.count > withheld.sample.length && " and others")),
    card("Best matches", rows(hits.map((hit) => recordRow(hit.record)), "No valid record has those words."), pager("search", params, next)),
  ];
}
