package fuzz

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

// world is a store with a random history across zones, and all the names in it.
type world struct {
	*testing.T
	dice
	store  *premise.Store
	names  map[nameKind][]string
	zoneOf map[string]string
}

// nameKind is a field of replies, in one zone.
type nameKind struct{ zone, field string }

type fields = map[string]any

// word makes a new word that belongs to a zone.
func (w *world) word(z zone) string {
	word := fmt.Sprint("zz", z.name, len(w.zoneOf))
	w.zoneOf[word] = z.name
	w.learn(z, "word", word)
	return word
}

func (w *world) learn(z zone, field, name string) {
	w.names[nameKind{z.name, field}] = append(w.names[nameKind{z.name, field}], name)
}

// recent gives one of a zone's later names, which are likelier to be alive.
func (w *world) recent(z zone, field string) string {
	names := w.names[nameKind{z.name, field}]
	return pick(w.dice, names[max(0, len(names)-6):])
}

func (w *world) anyName(field string) string {
	if z := pick(w.dice, zones); w.oneIn(2) {
		return w.recent(z, field)
	}
	return pick(w.dice, w.names[nameKind{pick(w.dice, zones).name, field}])
}

var (
	mintedName = regexp.MustCompile(`"(op_id|session)":"([^"]+)"|"(cor_[0-9a-f]+)"`)
	writtenRef = regexp.MustCompile(`"record":\{"id":"\w+","ref":"(\w+)"`)
)

// write has the operator make one change in a zone, linked to any other.
func (w *world) write() {
	z := pick(w.dice, zones)
	name, request := w.writeRequest(z)
	if z.scope != "" && slices.Contains([]string{"put", "session_open", "effect_begin"}, name) {
		request["scope"] = z.scope
	}
	op, err := serve.Find(name)
	succeed(w.T, err)
	reply, err := op.Call(w.Context(), w.store, []byte(shown(request)))
	if err != nil {
		return
	}
	if name == "put" {
		w.learn(z, "id", request["id"].(string))
	}
	if found := writtenRef.FindStringSubmatch(string(reply)); found != nil {
		w.zoneOf[found[1]] = z.name
		w.learn(z, "ref", found[1])
	}
	for _, found := range mintedName.FindAllStringSubmatch(string(reply), -1) {
		switch field, value := found[1], found[2]; {
		case field == "":
			w.learn(z, "retract", found[3])
		case field == "op_id":
			if w.learn(z, field, value); name == "effect_begin" {
				w.learn(z, "effect", value)
			}
			w.learn(z, "log_id", "log_"+value[len("op_"):]) // a call is named after its first event
		case field == "session" && name == "session_open":
			w.learn(z, field, value)
		}
	}
}

func (w *world) writeRequest(z zone) (op string, request fields) {
	id, other := w.recent(z, "id"), w.recent(pick(w.dice, zones), "id")
	cites := []string{other}
	if w.oneIn(4) {
		cites = []string{}
	}
	switch w.IntN(24) {
	case 0, 1:
		return "update", fields{"id": id, "content": "note " + w.word(z), "cites": cites, "latest": true, "confirm": true}
	case 2:
		return "forget", fields{"id": id, "reason": "wrong", "confirm": true}
	case 3:
		return pick(w.dice, []string{"undelete", "readmit"}), fields{"id": id, "cites": cites, "latest": true}
	case 4:
		return "correct", fields{"id": id, "text": w.word(z), "confirm": true}
	case 5:
		return "property", fields{"action": "connect", "id": id, "other": other}
	case 6:
		return "property", fields{"action": "group", "id": id, "group": w.word(z)}
	case 7:
		return "erase", fields{"id": id, "reason": "asked to", "cascade": w.oneIn(2), "confirm": true}
	case 8, 9:
		return "session_open", fields{"name": "worker"}
	case 10, 11, 12:
		return "effect_begin", fields{
			"session": w.recent(pick(w.dice, []zone{z, zones[0]}), "session"), "lane": z.lane, "target": w.word(z), "key": w.word(z),
			"environment": "test", "payload": w.word(z), "cites": cites, "latest": true,
		}
	case 13:
		return "effect_finish", fields{"op_id": w.recent(z, "effect"), "attempt": 1, "state": "FULLY_COMMITTED", "receipt": w.word(z)}
	}
	request = fields{
		"id": w.word(z), "lane": z.lane, "content": "note " + w.word(z), "cites": cites, "latest": true, "confirm": true,
		"properties": []string{"team:red", "tag:" + w.word(z)}, "source": pick(w.dice, modelSources),
	}
	switch w.IntN(8) {
	case 0:
		request["adjusts"] = []string{w.recent(pick(w.dice, zones), "id")}
	case 1:
		request["subject"] = "city"
	case 2:
		request["subject"] = w.word(z)
	}
	return "put", request
}

var requestSchemas = sync.OnceValue(func() map[*serve.Operation]*jsonschema.Schema {
	schemas := map[*serve.Operation]*jsonschema.Schema{}
	for _, op := range serve.Operations() {
		schemas[op] = op.RequestSchema()
	}
	return schemas
})

// probeRequest fills an operation's required fields, and a few of the others,
// with names from any zone.
func (w *world) probeRequest(op *serve.Operation, without ...string) fields {
	schema, request := requestSchemas()[op], fields{}
	for _, field := range slices.Sorted(maps.Keys(schema.Properties)) {
		odds := map[string]int{"id": 1, "sr_id": 2, "log_id": 3, "cites": 2, "latest": 1, "dry_run": 2, "confirm": 2, "scope": 12}[field]
		if odds == 0 {
			odds = len(schema.Properties)
		}
		if slices.Contains(without, field) || !slices.Contains(schema.Required, field) && !w.oneIn(odds) && !w.oneIn(40) || field == "id" && w.oneIn(8) {
			continue
		}
		if value := w.probeValue(op, field, schema.Properties[field]); value != nil && value != "" {
			request[field] = value
		}
	}
	return request
}

func (w *world) probeValue(op *serve.Operation, field string, schema *jsonschema.Schema) any {
	switch field {
	case "id", "sr_id", "other", "to":
		return w.anyName("id")
	case "ids", "cites", "adjusts":
		return []string{w.anyName("id"), w.anyName("ref"), w.anyName("id")}[w.IntN(2):][:1+w.IntN(2)]
	case "op_id":
		return w.anyName(pick(w.dice, []string{"op_id", "effect"}))
	case "session", "resumes":
		return w.anyName("session")
	case "log_id", "retract":
		return w.anyName(field)
	case "if_ref":
		return w.anyName("ref")
	case "ops":
		part := pick(w.dice, slices.DeleteFunc(serve.Operations(), func(op *serve.Operation) bool { return !op.Batchable }))
		return []fields{{"op": part.Name, "args": w.probeRequest(part, "dry_run")}}
	case "as_of", "since_seq":
		return w.IntN(300)
	case "wait_ms", "cursor", "lease_ms":
		return nil
	case "limit":
		return 1000
	}
	if choices := w.choices(op, field); choices != nil {
		return pick(w.dice, choices)
	}
	switch {
	case schema.Enum != nil:
		return pick(w.dice, schema.Enum)
	case schema.Type == "boolean":
		return !w.oneIn(4)
	case schema.Type == "integer":
		return 1
	case schema.Type != "string":
		return nil
	case op.Writes: // a caller that stored a barred word would rightly be shown it
		return pick(w.dice, []string{"city", "note"})
	default:
		return pick(w.dice, []string{"city", "note", w.anyName("word")})
	}
}

// choices lists the values of a field that takes only a few.
func (w *world) choices(op *serve.Operation, field string) []string {
	if op.Name == "audit" && field == "action" {
		return []string{"trace", "list", "inspect", "history"}
	}
	return map[string][]string{
		"action":     {"add", "remove", "connect", "disconnect", "group", "ungroup", "unadjust"},
		"lane":       {"facts", "vault", "effects"},
		"scope":      {"ann", "bob"},
		"property":   {"team:red"},
		"source":     modelSources,
		"event_type": {"sr_ingested", "sr_invalidated", "sr_superseded", "adjustment_attached", "property_added", "bulk_revocation"},
	}[field]
}
