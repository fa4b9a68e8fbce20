package serve_test

import (
	"strings"
	"testing"

	"github.com/premise/premise"
)

const putM = `CALL put '{"id":"m","content":"x"}'`

func TestATransactionOfWritesIsOneBatch(t *testing.T) {
	store, server := served(t)
	c := dial(t, server)
	c.say("MULTI", "+OK")
	c.say(`CALL put '{"id":"a","content":"alpha"}'`, "+QUEUED")
	c.say(`CALL put '{"id":"b","content":"beta","cites":["a"]}'`, "+QUEUED")
	dial(t, server).say("GET a", "$-1")
	c.say("exec", "*2", `"id":"a"`, `"id":"b"`)
	events := must(store.Events(t.Context(), premise.EventOptions{Limit: 2})).Events
	if events[0].RecordID != "b" || events[0].OpID != events[1].OpID {
		t.Errorf("the writes were not one change: %+v", events)
	}
	c.say(`CALL forget '{"id":"a","reason":"over"}'`, `"invalidated":1`)
	c.say(putM, `"op_id"`)
	c.say("MULTI\r\nGET m\r\nGET b\r\nMGET a m\r\nGET none\r\nEXEC", "+OK", "+QUEUED", "+QUEUED", "+QUEUED", "+QUEUED",
		"*4", "x", "-STALE", "*2", "$-1", "x", "$-1")
	c.say("MULTI\r\nEXEC\r\nEXEC", "+OK", "*0", "-INVALID")
}

func TestATransactionThatCannotBeAtomicRunsNothing(t *testing.T) {
	_, server := served(t)
	c := dial(t, server)
	for command, wants := range map[string][]string{
		`CALL put '{"content":"x","cites":["none"]}'`: {"+QUEUED", "-MISSING_PREMISE"},
		`CALL put '{"contents":"x"}'`:                 {"+QUEUED", "ops.1.args.contents"},
		`CALL erase '{"id":"m","reason":"asked"}'`:    {"transaction=False", "transaction=False"},
		"GET m":            {"not both", "not both"},
		"AS PROFILE agent": {"-INVALID", "-INVALID"},
		"MULTI":            {"-INVALID", "-INVALID"},
		"CALL":             {"wrong number", "wrong number"},
		"DISCARD":          {"+OK", "-INVALID"},
	} {
		c.say("MULTI\r\n"+putM+"\r\n"+command+"\r\nEXEC\r\nGET m", "+OK", "+QUEUED", wants[0], wants[1], "$-1")
	}
	half := frame("CALL", "put", strings.Repeat(" ", premise.MaxRequest/2))
	c.say("MULTI\r\n"+half+half+"EXEC", "+OK", "+QUEUED", "-TOO_LARGE", "-TOO_LARGE")
	c.say("AS PROFILE nobody\r\nMULTI\r\n"+putM+"\r\nEXEC", "-INVALID", "+OK", "+QUEUED", "nobody")
	dial(t, server).say("GET m", "$-1")
}
