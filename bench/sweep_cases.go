package main

import "strings"

// sweepCase is a request to time. Its name starts with its operation's. Each $word
// is filled in afresh for every call, by [scene.fill].
type sweepCase struct{ name, request string }

func (c sweepCase) operation() string { return strings.Fields(c.name)[0] }

// sweepCases has the reads first, so that they meet the store as it was built.
var sweepCases = []sweepCase{
	{"get", `{"id": "$fact"}`},
	{"get by subject", `{"subject": "subject-3", "scope": "$tenant"}`},
	{"get as of", `{"id": "$updated", "as_of": $then}`},
	{"check", `{"ids": ["$fact", "$updated", "$chainEnd", "nothing"]}`},
	{"list", `{}`},
	{"list a lane", `{"lane": "procedures"}`},
	{"list a scope", `{"scope": "$tenant"}`},
	{"list a property", `{"property": "ticket:$tenant"}`},
	{"list stale", `{"state": "stale", "limit": 20}`},
	{"list an empty state", `{"state": "corrected"}`},
	{"list a change", `{"op_id": "$smallForget"}`},
	{"list as of", `{"as_of": $then}`},
	{"list a scope as of", `{"scope": "$tenant", "as_of": $then}`},
	{"list an empty state as of", `{"state": "corrected", "as_of": $then}`},
	{"search", `{"query": "$words"}`},
	{"search a rare word", `{"query": "$tenant"}`},
	{"search a scope", `{"query": "$words", "scope": "$tenant"}`},
	{"explain", `{"id": "$stale"}`},
	{"explain a deep chain", `{"id": "$chainEnd"}`},
	{"impact", `{"id": "$fact"}`},
	{"impact of a hub", `{"id": "hub"}`},
	{"nearby", `{"id": "$fact"}`},
	{"nearby a hub", `{"id": "hub"}`},
	{"nearby a hub's dependent", `{"id": "$onHub"}`},
	{"nearby a dead hub's dependent", `{"id": "$onDeadHub"}`},
	{"nearby a deep chain", `{"id": "$chainEnd"}`},
	{"stale_causes", `{"limit": 4}`},
	{"stale_causes of a change", `{"op_id": "$smallForget"}`},
	{"stale_causes in a scope", `{"scope": "$tenant"}`},
	{"audit trace", `{"action": "trace", "sr_id": "$updated"}`},
	{"audit history", `{"action": "history", "sr_id": "$updated"}`},
	{"audit inspect", `{"action": "inspect", "log_id": "$event"}`},
	{"audit list", `{"action": "list", "limit": 50}`},
	{"audit list a rare type", `{"action": "list", "event_type": "bulk_revocation", "limit": 3}`},
	{"audit list a source", `{"action": "list", "source_system": "chat-$tenant"}`},
	{"audit list a scope", `{"action": "list", "scope": "$tenant"}`},
	{"audit list a change", `{"action": "list", "op_id": "$smallForget"}`},
	{"audit list an empty pair", `{"action": "list", "event_type": "sr_invalidated", "lane": "preferences"}`},
	{"audit list by date", `{"action": "list", "start_date": "2020-01-01", "end_date": "$built"}`},
	{"feed", `{"since_seq": $then, "limit": 10}`},
	{"stats", `{}`},
	{"stats of a scope", `{"scope": "$tenant"}`},
	{"mesh_status", `{}`},
	{"checkpoint", `{}`},
	{"policy_get", `{}`},
	{"token_list", `{}`},
	{"key_list", `{}`},
	{"effect_get", `{"op_id": "$effect"}`},
	{"effect_list", `{"limit": 10}`},
	{"effect_list a key", `{"key": "refund-$tenant"}`},
	{"effect_list a scope", `{"scope": "$tenant"}`},
	{"effect_list a long session", `{"session": "$longSession", "limit": 10}`},
	{"effect_list an empty state", `{"state": "ROLLED_BACK"}`},
	{"effect_list unresolved", `{"unresolved": true}`},
	{"effect_list on stale premises", `{"stale_premise": true}`},
	{"session_manifest", `{"session": "$newSession"}`},
	{"verify", `{}`},
	{"export", `{}`},

	{"put", `{"content": "$words", "lane": "procedures", "cites": ["$fact", "hub"]}`},
	{"put over a subject", `{"content": "$name", "subject": "subject-4", "scope": "$tenant"}`},
	{"update", `{"id": "$new", "content": "$words"}`},
	{"forget", `{"id": "$new", "reason": "sweep"}`},
	{"correct", `{"id": "$new", "text": "$words"}`},
	{"property", `{"action": "add", "id": "$fact", "property": "label:$name"}`},
	{"undelete", `{"id": "$deleted"}`},
	{"readmit", `{"id": "$repairable"}`},
	{"readmit a change", `{"op_id": "$undoneForget"}`},
	{"batch", `{"ops": [{"op": "put", "args": {"content": "$words"}}, {"op": "readmit", "args": {"op_id": "$undoneForget"}}]}`},
	{"import", `{}`},
	{"revoke", `{"source": "$new", "reason": "sweep"}`},
	{"erase", `{"id": "$new", "reason": "sweep", "cascade": true}`},
	{"erase_scope", `{"scope": "$new", "reason": "sweep"}`},
	{"session_open", `{}`},
	{"session_release", `{"session": "$newSession"}`},
	{"effect_begin", `{"session": "$longSession", "key": "$name", "target": "$name", "environment": "test", "payload": "x", "cites": ["$fact"]}`},
	{"effect_renew", `{"op_id": "$begun", "attempt": 1}`},
	{"effect_step", `{"op_id": "$begun", "attempt": 1, "step": "half"}`},
	{"effect_finish", `{"op_id": "$begun", "attempt": 1, "state": "FULLY_COMMITTED", "receipt": "done"}`},
	{"effect_resolve", `{"op_id": "$indeterminate", "state": "ROLLED_BACK", "evidence": "probed"}`},
	{"policy_set", `{"text": "[lanes.$name]"}`},
	{"token_create", `{"profile": "agent"}`},
	{"token_revoke", `{"id": "$token"}`},
	{"key_register", `{"name": "$name", "public_key": "$publicKey"}`},
	{"key_retire", `{"name": "$key"}`},
}

// unswept says why an operation has no case.
var unswept = map[string]string{"accept_gap": "it applies only to a store that was restored without its archive"}

// aloneCases are also timed as a command that has to open the store.
var aloneCases = []string{"get", "list", "search", "stats", "put"}
