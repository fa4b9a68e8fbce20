// A record's page.
import { forget, undelete } from "./actions.js";
import { call } from "./api.js";
import { opener } from "./dialog.js";
import { h } from "./dom.js";
import { drawGraph } from "./graph.js";
import { badge, byWhom, card, clip, facts, heading, href, joined, mention, pager, plural, quote, row, rows, time, verb, whatHappened } from "./parts.js";
import { rederive } from "./rederive.js";

const SHOWN_LINKS = 50;

export async function record(params) {
  const { id } = params;
  const [near, history] = await Promise.all([
    call("nearby", { id, cursor: params.dependents }),
    call("audit", { action: "history", sr_id: id, limit: 10, cursor: params.history }),
  ]);
  const { record, explanation } = near;
  const self = near.nodes.find((node) => node.id === id);
  const legend = h("span.meta", `${plural(self.premises, "premise")} · ${plural(self.dependents, "direct dependent")}`,
    explanation.path.length > 1 && h("span.legend", "path to the root cause"));
  return [
    heading([h("span.id", id), badge(record.state)], `${record.lane} · version ${record.version}`, actions(record, explanation)),
    explanation.cause && why(explanation),
    record.content && h("p.content", { tabindex: 0 }, record.content),
    card(["Premises and dependents", legend], drawGraph(near)),
    h("div.columns",
      card("History", rows(history.states.map(pastState), "No history."), pager("record", params, history.next, "history")),
      card("Details", details(record))),
  ];
}

function actions({ id, state }, { cause }) {
  return [
    state !== "deleted" && state !== "erased" && opener("Forget…", () => forget(id)),
    state === "deleted" && opener("Undelete…", () => undelete(id, cause.op_id), "primary"),
    ["stale", "expired", "corrected", "revoked"].includes(state) && opener("Re-derive…", () => rederive(id), "primary"),
  ];
}

function why({ state, cause, correction, replacement }) {
  return h(`div.notice.${state}`,
    h("div", h("strong", "Not served: "), whatHappened(cause), " ", quote(cause.reason),
      correction && [" Correction: ", quote(correction.text)], replacement && [" Replaced by ", mention(replacement), "."], " ", byWhom(cause)),
    cause.op_id && h("a", { href: href("stale", { op: cause.op_id }) }, "See the cascade"));
}

function pastState(past, i, states) {
  const rewritten = past.content !== states[i + 1]?.content;
  return row([h("div.line", h("strong.event", verb(past.event_type)), h("span.meta", `version ${past.version} · `, time(past.timestamp))),
    rewritten && h("p.text", clip(past.content, 600))], badge(past.state));
}

function details(record) {
  const { provenance } = record;
  const links = (ids = []) => [...joined(ids.slice(0, SHOWN_LINKS).map(mention)), ...(ids.length > SHOWN_LINKS ? [` and ${ids.length - SHOWN_LINKS} more`] : [])];
  return facts({
    Ref: h("span.id", record.ref), Cites: links(record.cites.map((cite) => cite.id)), Scope: record.scope, Subject: record.subject,
    Expires: record.expires_at && time(record.expires_at), Properties: record.properties?.join(", "), Groups: record.groups?.join(", "),
    Connections: links(record.connections), Authority: record.authority, Written: time(provenance.written_at),
    By: `${provenance.principal}, as ${provenance.profile}`, Source: provenance.source, "Signed with": provenance.key,
  });
}
