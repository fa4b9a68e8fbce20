package fuzz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/premise/premise"
)

// An excess is a request just past a limit, or one that is out to waste memory.
type excess struct {
	name, op, request string
	// says is part of the message of its refusal, whose code is too_large unless given.
	says string
	code premise.Code
}

// past returns a text one byte too long.
func past(limit int) string { return strings.Repeat("x", limit+1) }

// numbered returns texts in a format that has one verb, for a number.
func numbered(format string, count int) []string {
	texts := make([]string, count)
	for n := range texts {
		texts[n] = fmt.Sprintf(format, n)
	}
	return texts
}

// crammed returns a request of nearly the greatest size, full of one small item.
func crammed(start, item, end string) string {
	return start + strings.Repeat(item+",", (premise.MaxRequest-1024)/(len(item)+1)) + item + end
}

func nested(open, inner, end string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(end, depth)
}

func putWith(field string, value any) string { return shown(object{"content": "text", field: value}) }

// excessivePuts also serve as lines of an import.
func excessivePuts() []excess {
	puts := []excess{
		{name: "content", request: putWith("content", past(premise.MaxContent)), says: "1048576"},
		{name: "property", request: putWith("properties", "a:"+past(premise.MaxName-2)), says: "512"},
		{name: "cites", request: putWith("cites", numbered("r%d", premise.MaxCites+1)), says: "10000"},
		{name: "properties", request: putWith("properties", numbered("n:%d", premise.MaxProperties+1)), says: "1000"},
		{name: "request", request: putWith("content", past(premise.MaxRequest)), says: "16"},
		{name: "millions of cites", request: crammed(`{"content":"text","cites":[`, `"a"`, `]}`), says: "10000"},
		{name: "millions of values", request: crammed(`{"content":"text","properties":{"a":[`, `"b"`, `]}}`), says: "1000"},
		{name: "deep arrays", request: `{"content":"text","cites":` + nested("[", "", "]", 500) + "}", says: "deep"},
	}
	for _, field := range []string{"id", "scope", "subject", "source", "authority"} {
		puts = append(puts, excess{name: field, request: putWith(field, past(premise.MaxName)), says: "512"})
	}
	for i := range puts {
		puts[i].op = "put"
	}
	return puts
}

// excessiveRequests are for a store that [limited.fill] has prepared.
func excessiveRequests(session, effect string) []excess {
	begin := func(field string, value any) string {
		return shown(object{"session": session, "key": "new", "target": "new", "environment": "test", "payload_hash": "hash", field: value})
	}
	batch := func(count int, op string, args object) string {
		return shown(object{"ops": slices.Repeat([]object{{"op": op, "args": args}}, count)})
	}
	step := func(name string) string { return shown(object{"op_id": effect, "attempt": 1, "step": name}) }
	return append(excessivePuts(), []excess{
		{name: "reason", op: "forget", request: shown(object{"id": "large", "reason": past(premise.MaxReason)}), says: "16384"},
		{name: "query", op: "search", request: shown(object{"query": past(16 << 10)}), says: "16384"},
		{name: "ids", op: "check", request: shown(object{"ids": numbered("r%d", premise.MaxBatch+1)}), says: "10000"},
		{name: "millions of ids", op: "check", request: crammed(`{"ids":[`, `""`, `]}`), says: "10000"},
		{name: "page", op: "audit", request: shown(object{"action": "list", "limit": premise.MaxBatch + 1}), says: "10000"},
		{name: "operations", op: "batch", request: batch(premise.MaxBatch+1, "put", object{"content": "text"}), says: "10000"},
		{name: "millions of operations", op: "batch", request: crammed(`{"ops":[`, `{}`, `]}`), says: "10000"},
		{name: "records of a batch", op: "batch", request: batch(257, "update", object{"id": "large", "cites": []string{}}), says: "256"},
		{name: "one more property", op: "property", request: shown(object{"action": "group", "id": "tagged", "group": "more"}), says: "1000"},
		{name: "key", op: "effect_begin", request: begin("key", past(premise.MaxName)), says: "512"},
		{name: "environment", op: "effect_begin", request: begin("environment", past(premise.MaxName)), says: "512"},
		{name: "payload hash", op: "effect_begin", request: begin("payload_hash", past(premise.MaxName)), says: "512"},
		{name: "target", op: "effect_begin", request: begin("target", past(premise.MaxTarget)), says: "4096"},
		{name: "lease", op: "effect_begin", request: begin("lease_ms", premise.MaxLease.Milliseconds()+1), says: "lease", code: premise.ErrInvalid},
		{name: "deep payload", op: "effect_begin", request: `{"payload":` + nested(`{"a":`, "0", "}", 500) + "}", says: "deep"},
		{name: "step name", op: "effect_step", request: step(past(premise.MaxName)), says: "512"},
		{name: "steps", op: "effect_step", request: step("one more"), says: "1000"},
		{name: "receipt", op: "effect_finish", says: "65536", request: shown(object{
			"op_id": effect, "attempt": 1, "state": premise.FullyCommitted, "receipt": past(premise.MaxReceipt),
		})},
		{name: "evidence", op: "effect_resolve", says: "65536", request: shown(object{
			"op_id": effect, "state": premise.FullyCommitted, "evidence": past(premise.MaxReceipt),
		})},
		{name: "deep content", op: "put", says: "64", code: premise.ErrInvalid, request: shown(object{
			"lane": "typed", "content": nested("[", "", "]", 400_000),
		})},
		{name: "schema work", op: "put", says: "too much work", code: premise.ErrInvalid, request: shown(object{
			"lane": "typed", "content": "[" + strings.Repeat("0,", 400_000) + "0]",
		})},
	}...)
}

// excessivePolicies have the text of a policy file for their request.
func excessivePolicies() []excess {
	schema := func(name, text, says string) excess {
		return excess{name: name, request: fmt.Sprintf("[lanes.typed]\nschema = '%s'", text), says: says, code: premise.ErrInvalid}
	}
	var chain []string
	for n := range 40 {
		chain = append(chain, fmt.Sprintf(`"d%d":{"$ref":"#/$defs/d%d"}`, n, n+1))
	}
	return []excess{
		{name: "policy", request: "#" + past(premise.MaxPolicy-1), says: "262144"},
		{name: "lanes", request: strings.Join(numbered("[lanes.n%d]", premise.MaxLanes+1), "\n"), says: "1000"},
		{name: "deep JSON", request: nested(`{"a":`, "0", "}", 40_000), says: "deep", code: premise.ErrInvalid},
		{name: "deep TOML arrays", request: "a = " + nested("[", "", "]", 120_000), says: "deep", code: premise.ErrInvalid},
		{name: "deep TOML tables", request: "a = " + nested("{a=", "0", "}", 60_000), says: "deep", code: premise.ErrInvalid},
		{name: "deep TOML keys", request: strings.Repeat("a.", 120_000) + "a = 0", says: "depth", code: premise.ErrInvalid},
		schema("schema size", shown(object{"title": past(64 << 10)}), "65536"),
		schema("schema tokens", `{"enum":[`+strings.Join(numbered("%d", 8001), ",")+"]}", "8000"),
		schema("schema pattern", shown(object{"pattern": past(1024)}), "1024"),
		schema("schema depth", nested(`{"items":`, "{}", "}", 65), "64"),
		schema("schema chain", `{"$ref":"#/$defs/d0","$defs":{`+strings.Join(chain, ",")+`,"d40":{}}}`, "32"),
	}
}
