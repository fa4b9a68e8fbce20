// Readmitting one record, with content worked out again from premises that hold.
import { call, orNothing } from "./api.js";
import { ask, field } from "./dialog.js";
import { h } from "./dom.js";
import { badge, button, clip, HIDDEN, href, plural } from "./parts.js";

const RETRACTED = ["deleted", "erased", "revoked"];

export async function rederive(id) {
  const { record, explanation, nodes } = await call("nearby", { id });
  const excerpts = new Map(nodes.map((node) => [node.id, node.excerpt]));
  const premises = (explanation.premises ?? await withStates(record.cites)).toSorted((a, b) => holds(a) - holds(b));
  const mendable = premises.filter((premise) => !holds(premise) && !premise.replacement && !RETRACTED.includes(premise.state));
  const chosen = h("div.choices", premises.map((premise) => premiseChoice(premise, excerpts.get(premise.id))));
  const content = h("textarea", { name: "content", rows: 5, required: true, autofocus: true });
  content.value = record.content ?? "";
  const untouched = content.value; // with its line ends as a text area has them
  ask({
    title: ["Re-derive ", h("span.id", id)], action: "Readmit",
    body: [
      explanation.correction && h("p.notice.corrected", "Correction: ", explanation.correction.text),
      field("Content", content, "Check it against the premises below. It will be served as true."),
      h("fieldset", h("legend", "Rests on"), chosen, premiseFinder(chosen)),
      mendable.length > 0 && consentToDrop(mendable.length),
      record.expires_at && field("Expires", h("input", { name: "expires", type: "datetime-local", required: new Date(record.expires_at) <= new Date() })),
    ],
    async submit(form) {
      const change = await call("readmit", {
        id, cites: [...new Set(form.getAll("cites"))],
        content: content.value === untouched ? undefined : content.value,
        expires_at: form.get("expires") ? new Date(form.get("expires")).toISOString() : undefined,
      });
      return `Readmitted as version ${change.record.version}.`;
    },
  });
}

const holds = (premise) => premise.state === "valid";

// A record that loses a premise no longer goes stale with it, so that is never the default while the premise may yet be mended.
function consentToDrop(count) {
  return h("label.choice", h("input", { type: "checkbox", name: "drop", required: true }),
    h("strong", `Yes, drop ${plural(count, "premise")} that may yet be repaired`));
}

async function withStates(cites) {
  const { states } = await call("check", { ids: cites.map((cite) => cite.ref) });
  return cites.map((cite) => ({ ...cite, state: states[cite.ref] }));
}

// Premises are cited by ref, so one that changes while the form is open is refused.
function choice({ id, ref, content }, note) {
  return h("label.choice", h("input", { type: "checkbox", name: "cites", value: ref, checked: true }),
    h("div", h("div.line", h("span.id", id), note), h("p.text", clip(content, 600))));
}

function premiseChoice(premise, excerpt) {
  const { id, ref, state, replacement } = premise;
  if (holds(premise)) return choice({ ...premise, content: excerpt }, badge(state));
  if (replacement) return choice(replacement, badge("superseded", replacement.id === id ? "new version" : `replaces ${clip(id, 40)}`));
  const repair = h("a", { href: href("record", { id }), onclick: (event) => event.target.closest("dialog").close() }, "repair it first");
  return h("label.choice", h("input", { type: "checkbox", disabled: true }),
    h("div", h("div.line", h("s.id", id), ref !== HIDDEN && badge(state)),
      h("p.text", "Will be dropped.", state === "stale" && [" To keep it, ", repair, "."])));
}

function premiseFinder(chosen) {
  const found = h("div.found", { "aria-live": "polite" });
  const offer = (record) => button([h("span.id", record.id), " ", clip(record.content, 80)], () => {
    chosen.append(choice(record, badge("valid", "added")));
    found.replaceChildren();
    input.value = "";
    input.focus();
  });
  const find = async () => {
    try {
      const [exact, { hits }] = await Promise.all([
        call("nearby", { id: input.value }).catch(orNothing("not_found", "invalid", "too_large")), call("search", { query: input.value, limit: 5 })]);
      const records = exact?.record.state === "valid" ? [exact.record] : hits.map((hit) => hit.record);
      found.replaceChildren(...(records.length > 0 ? records.map(offer) : ["No valid record matches."]));
    } catch (error) {
      found.replaceChildren(error.message);
    }
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    find();
  };
  const input = h("input", { type: "search", placeholder: "Add a premise, by words or id", "aria-label": "Add a premise", onkeydown });
  return [h("div.finder", input, button("Find", find)), found];
}
