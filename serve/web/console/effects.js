// Effects that need a person's attention.
import { call } from "./api.js";
import { ask, field, opener } from "./dialog.js";
import { h } from "./dom.js";
import { badge, card, clip, facts, heading, joined, mention, PAGE_SIZE, pager, row, rows, tabs, time } from "./parts.js";

const views = {
  unresolved: { label: "Unresolved", query: { unresolved: true }, none: "Every effect is accounted for." },
  flying: { label: "In flight", query: { state: "IN_FLIGHT" }, none: "No effect is in flight." },
  stale: { label: "Done on a dead premise", query: { stale_premise: true }, none: "No effect rests on a premise that has died." },
};

const badges = {
  IN_FLIGHT: ["superseded", "in flight"], FULLY_COMMITTED: ["valid", "committed"],
  ROLLED_BACK: ["expired", "rolled back"], INDETERMINATE_PARTIAL: ["deleted", "indeterminate"],
};

export async function effects(params) {
  const view = views[params.view] ?? views.unresolved;
  const page = await call("effect_list", { ...view.query, cursor: params.cursor, limit: PAGE_SIZE });
  return [
    heading("Effects", "Changes that agents made to the outside world. An unresolved one blocks its target until someone finds out what happened."),
    tabs("effects", params, "view", Object.entries(views).map(([name, { label }]) => [name, label])),
    card(null, rows(page.effects.map(effectRow), view.none), pager("effects", params, page.next)),
  ];
}

function effectRow(effect) {
  const unresolved = effect.quarantined || effect.state === "INDETERMINATE_PARTIAL";
  const known = facts({
    Key: effect.key, Begun: effect.begun_at && [time(effect.begun_at), `, attempt ${effect.attempt}`], Session: effect.session,
    "Steps done": effect.steps?.map((step) => step.name).join(", "), "Rests on": joined((effect.cites ?? []).slice(0, 20).map(({ id }) => mention(id))),
    Receipt: clip(effect.receipt), "Last report": clip(effect.evidence?.at(-1).text), Conflict: effect.conflict && "Two engines each let this key run",
  });
  return row([h("div.line", h("strong.id", effect.target ?? effect.op_id), h("span.meta", effect.environment)), known],
    effect.quarantined ? badge("stale", "quarantined") : badge(...badges[effect.state]), unresolved && opener("Resolve…", () => resolve(effect)));
}

async function resolve({ op_id, target, attempt }) {
  const outcome = (value, label, consequence) =>
    h("label.choice", h("input", { type: "radio", name: "state", value, required: true }), h("div", h("strong", label), h("p.text", consequence)));
  ask({
    title: ["Resolve ", h("span.id", target ?? op_id)], action: "Resolve",
    body: [
      h("fieldset", h("legend", "Check the target itself. What did you find?"), h("div.choices",
        outcome("FULLY_COMMITTED", "It happened", "Its key will never run again."),
        outcome("ROLLED_BACK", "It did not happen, or was undone", "Its key may run again."))),
      field("Evidence", h("textarea", { name: "evidence", rows: 3, required: true }), "How you know. This becomes the receipt."),
    ],
    async submit(form) {
      await call("effect_resolve", { op_id, attempt, state: form.get("state"), evidence: form.get("evidence") });
      return "Resolved.";
    },
  });
}
