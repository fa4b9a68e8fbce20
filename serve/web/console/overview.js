// The first page: what needs attention, then what has just happened.
import { call } from "./api.js";
import { h } from "./dom.js";
import { byWhom, card, facts, heading, href, mention, number, plural, quote, recordLink, row, rows, time, verb } from "./parts.js";
import { causeRow } from "./stale.js";

const CHANGES = 12;

export async function overview(_, stats) {
  const [bulk, { causes }, changes, mesh] = await Promise.all([
    call("audit", { action: "list", event_type: "bulk_revocation", limit: 3 }), call("stale_causes", { limit: 4 }), latestChanges(), call("mesh_status"),
  ]);
  return [
    heading("Overview"),
    stats.failure && h("p.notice.deleted", stats.failure),
    stats.effects.gap && h("p.notice.deleted", "This store was restored without its archive. No effect can begin until an operator accepts the gap."),
    h("div.tiles",
      tile("Valid records", stats.records.valid, href("records")),
      tile("Stale records", stats.records.stale, href("stale"), "stale"),
      tile("Unresolved effects", stats.effects.unresolved, href("effects"), "deleted"),
      tile("Forgotten records", stats.records.deleted, href("records", { state: "deleted" }))),
    bulk.events?.length > 0 && h("section.card.alarm", h("h2", "Bulk revocations", stats.bulk_revocations > 0 && h("span.meta", `${number(stats.bulk_revocations)} in all`)), rows(bulk.events.map(bulkRow))),
    h("div.columns",
      card("Live events", rows(changes.map(changeRow), "Nothing has been written yet. Try: premise put \"Some fact\"")),
      h("div.stack", card("To repair", rows(causes.map(causeRow), "Nothing is stale.")), card("Store", health(stats, mesh)))),
  ];
}

function tile(label, count, href, alarm) {
  return h(alarm && count > 0 ? `a.tile.${alarm}` : "a.tile", { href }, h("span", label), h("strong", number(count)));
}

function bulkRow(event) {
  const { count, cause_id: root, reason } = event.details;
  return row([h("div", h("strong", plural(count, "record")), " taken out of service", root && [" with ", mention(root)], " ", quote(reason)), byWhom(event)],
    h("a.button", { href: href("stale", { op: event.op_id }) }, "Review"));
}

// latestChanges gives the first event and the length of each recent operation.
// It jumps over a long one, so a cascade of any size costs two small calls.
async function latestChanges() {
  const changes = [];
  for (let before; changes.length < CHANGES && before !== 0;) {
    const { events = [], next } = await call("audit", { action: "list", limit: 50, as_of: before });
    for (const event of events) {
      if (changes.at(-1)?.first.op_id !== event.op_id) changes.push({ lastSeq: event.seq });
      changes.at(-1).first = event;
    }
    if (!next) break;
    const cut = changes.at(-1);
    [cut.first] = (await call("audit", { action: "list", op_id: cut.first.op_id, since_seq: 0, limit: 1 })).events;
    if (cut.first.seq - 1 >= before) break;
    before = cut.first.seq - 1;
  }
  return changes.slice(0, CHANGES);
}

function changeRow({ first, lastSeq }) {
  const more = lastSeq - first.seq;
  const subject = first.sr_id ? recordLink(first.sr_id) : first.target && h("span.id", first.target.id);
  return row(h("div.line", h("strong.event", verb(first.event_type)), subject, quote(first.details.reason),
    more > 0 && h("span.meta", `and ${plural(more, "more event")}`)), byWhom(first));
}

function health(stats, mesh) {
  const peer = ({ engine, lag }) => h("div", h("span.id", engine), lag === undefined ? " not heard from" : ` ${plural(lag, "event")} behind`);
  return facts({
    Engine: h("span.id", stats.engine), Placement: stats.placement, "Audit trail": plural(stats.audit_seq, "event"),
    Reconciled: stats.last_reconciliation && time(stats.last_reconciliation.time),
    Mesh: mesh.joined && (mesh.connected ? "connected" : "not connected"), Peers: mesh.peers.map(peer),
  });
}
