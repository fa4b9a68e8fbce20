package importfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const memoryFile = `{"type":"entity","name":"kiln","entityType":"tool","observations":[]}
{"type":"entity","name":"kiln","entityType":"tool","observations":["Fires at dawn"," ","Fires at dawn"],"createdAt":"2026-01-01","version":2}
{"name":"kiln","entityType":"oven","observations":["Fires at dawn","Needs a new door"],"type":"entity"}
{"type":"entity","name":"shed","entityType":"place","observations":[]}
{"type":"relation","from":"kiln","to":"yard","relationType":"stands in"}
{"type":"relation","from":"kiln","to":"yard","relationType":"stands in"}
{"type":"relation","from":"kiln","to":"kiln","relationType":"heats"}`

func TestMemoryFile(t *testing.T) {
	puts, lines := mustRead(t, strings.NewReader(memoryFile), Options{})
	var got []string
	for i, put := range puts {
		got = append(got, fmt.Sprint(lines[i], " ", put.Content, " ", put.Properties))
		if put.ID != "" || put.Cites != nil {
			t.Errorf("%+v has an id or cites", put)
		}
	}
	want := []string{
		"2 kiln: Fires at dawn [entity:kiln entity_type:oven entity_type:tool]",
		"3 kiln: Needs a new door [entity:kiln entity_type:oven]",
		"4 shed (place) [entity:shed entity_type:place]",
		"5 kiln stands in yard [entity:kiln entity:yard from:kiln relation:stands in to:yard]",
		"7 kiln heats kiln [entity:kiln from:kiln relation:heats to:kiln]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestMemoryFileRefusals(t *testing.T) {
	for line, field := range map[string]string{
		fact:                "type",
		`{"type":"note"}`:   "type",
		`{"type":"entity"}`: "name",
		`{"type":"entity","name":"a","observation":["lost"]}`: "observation",
		`{"type":"relation","from":"a","relationType":"b"}`:   "to",
		`not JSON`: "",
		`{"type":"entity","name":"` + strings.Repeat("n", 100) + `","observations":["1","2","3"]}`: "name",
	} {
		e := mustRefuse(t, strings.NewReader(memoryFile+"\n"+line), Options{MaxLine: 200})
		if e.Line != 8 || e.Field != field {
			t.Errorf("%s: got %#v", line, e)
		}
	}
}
