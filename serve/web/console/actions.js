// Forgetting a record, and undoing that.
import { call } from "./api.js";
import { ask, field } from "./dialog.js";
import { h } from "./dom.js";
import { clip, href, joined, number, plural } from "./parts.js";

export async function forget(id) {
  const impact = await call("impact", { id, limit: 8 });
  const consent = h("label.choice", h("input", { type: "checkbox", name: "confirm", required: true }), h("strong"));
  ask({
    title: ["Forget ", h("span.id", id), "?"], action: "Forget", kind: "danger",
    body: [blastRadius(impact), field("Reason", h("input", { name: "reason", required: true, autofocus: true, autocomplete: "off" }),
      "Kept in the audit trail for good, so leave personal data out.")],
    async submit(form, element) {
      const change = await call("forget", { id, reason: form.get("reason"), confirm: form.has("confirm") }).catch((error) => {
        if (error.code !== "bulk_revocation") throw error;
        consent.lastChild.textContent = `Yes, take ${plural(error.count, "record")} out of service`;
        element.querySelector(".actions").before(consent);
        consent.firstChild.focus();
        throw new Error("This is a bulk revocation, so nothing has changed yet.");
      });
      return `Forgotten. ${plural(change.invalidated, "record")} went stale.`;
    },
  });
}

function blastRadius(impact) {
  const lanes = Object.entries(impact.by_lane).sort(([, a], [, b]) => b - a);
  const sample = (names, total) => [joined(names.map((name) => h("span.id", clip(name, 60)))), total > names.length && ` and ${number(total - names.length)} more`];
  return h("div.radius",
    h("p", h("strong", number(impact.count)), impact.count === 1 ? " record would go stale" : " records would go stale"),
    lanes.slice(0, 8).map(([lane, count]) =>
      h("div.share", h("span", lane), h("div", h("i", { style: { width: `${(100 * count) / impact.count}%` } })), h("span", number(count)))),
    impact.ids.length > 0 && h("p.meta", sample(impact.ids, impact.count)),
    impact.effect_count > 0 && h("p.notice.stale", `${plural(impact.effect_count, "effect")} rested on this, and will not be undone: `,
      sample(impact.effects.slice(0, 3).map((effect) => effect.target ?? effect.op_id), impact.effect_count)));
}

// undelete goes on to the records that the forget, op, left stale.
export async function undelete(id, op) {
  const [{ states }, { causes }] = await Promise.all([call("audit", { action: "history", sr_id: id, limit: 1 }), call("stale_causes", { op_id: op })]);
  ask({
    title: ["Undelete ", h("span.id", id), "?"], action: "Undelete",
    body: [h("p", "It will be served again, with its last content:"), h("p.content", clip(states[0].content, 2000)),
      causes.length > 0 && h("p.muted", `What rested on it (${plural(causes[0].count, "record")}) stays stale until you readmit it, next.`)],
    async submit() {
      await call("undelete", { id });
      if (causes.length > 0) location.hash = href("stale", { op });
      return "Undeleted.";
    },
  });
}

export async function readmitAll(op) {
  const preview = await call("readmit", { op_id: op, dry_run: true });
  const submit = async () => {
    const done = await call("readmit", { op_id: op });
    return `Readmitted ${plural(done.readmitted, "record")}; ${number(done.remaining)} still stale.`;
  };
  ask({
    title: "Readmit what is unchanged?", action: `Readmit ${plural(preview.readmitted, "record")}`, submit: preview.readmitted > 0 && submit,
    body: [h("p", "A record comes back as it was only if each of its premises is valid, and says what it said when it was cited."),
      preview.remaining > 0 && h("p.notice.stale",
        `${plural(preview.remaining, "record")} would stay stale. Undelete the premise if forgetting it was a mistake; otherwise re-derive them.`)],
  });
}
