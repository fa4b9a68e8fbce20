// The repair queue: its causes, and the records of one cause.
import { readmitAll, undelete } from "./actions.js";
import { call } from "./api.js";
import { opener } from "./dialog.js";
import { h } from "./dom.js";
import { byWhom, card, heading, HIDDEN, href, PAGE_SIZE, pager, plural, quote, recordRow, row, rows, whatHappened } from "./parts.js";
import { rederive } from "./rederive.js";

export function causeRow({ cause, count }) {
  return row([h("div", whatHappened(cause), " ", quote(cause.reason)), byWhom(cause)],
    h("a.button", { href: cause.op_id ? href("stale", { op: cause.op_id }) : href("records", { state: "stale" }) }, `Repair ${plural(count, "record")}`));
}

export const stale = (params) => (params.op ? oneCause(params) : allCauses(params));

async function allCauses(params) {
  const { causes, next } = await call("stale_causes", { cursor: params.cursor, limit: PAGE_SIZE });
  return [
    heading("Stale records", "Agents cannot use these until they are repaired. The change that took the most comes first."),
    card(null, rows(causes.map(causeRow), "Nothing is stale."), pager("stale", params, next)),
  ];
}

async function oneCause(params) {
  const { op } = params;
  const [{ causes }, page] = await Promise.all([call("stale_causes", { op_id: op }), call("list", { op_id: op, cursor: params.cursor, limit: PAGE_SIZE })]);
  if (causes.length === 0) {
    return [heading("Nothing to repair", "No record is stale because of this change.", h("a.button", { href: href("stale") }, "Back to the queue"))];
  }
  const [{ cause, count }] = causes;
  const deleted = cause.event_type === "sr_deleted" && cause.id !== HIDDEN && (await call("check", { ids: [cause.id] })).states[cause.id] === "deleted";
  return [
    heading(h("span", whatHappened(cause)), [quote(cause.reason), " ", byWhom(cause), h("span.meta", " · ", h("span.id", op))],
      deleted && opener("Undelete…", () => undelete(cause.id, op)), opener("Readmit all unchanged…", () => readmitAll(op), "primary")),
    card(`${plural(count, "record")} still stale`,
      rows(page.records.map((record) => recordRow(record, opener("Re-derive…", () => rederive(record.id)))), "No more on this page."),
      pager("stale", params, page.next)),
  ];
}
