package importfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/internal/wire"
)

const progressEvery = 1024 // lines

// memoryItem is what every line of a memory file may have.
type memoryItem struct {
	Type string `json:"type"`

	// Some servers add these. They have no place in a record.
	CreatedAt jsontext.Value `json:"createdAt"`
	UpdatedAt jsontext.Value `json:"updatedAt"`
	Version   jsontext.Value `json:"version"`
}

type entity struct {
	Name         string     `json:"name"`
	EntityType   string     `json:"entityType"`
	Observations wire.Texts `json:"observations"`
	memoryItem
}

type relation struct {
	From         string `json:"from"`
	To           string `json:"to"`
	RelationType string `json:"relationType"`
	memoryItem
}

// memoryType returns a line's type, or "" if it has the content of a put.
func memoryType(text []byte) (string, error) {
	var item struct {
		Type    string         `json:"type"`
		Content jsontext.Value `json:"content"`
	}
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte(wire.BOM)), &item)
	if item.Content != nil {
		return "", err
	}
	return item.Type, err
}

// isMemoryItem goes by the type alone, so that a fault later in the line is explained in a memory file's terms.
func isMemoryItem(text []byte) bool {
	kind, _ := memoryType(text)
	return kind == "entity" || kind == "relation"
}

// readMemory turns a memory file of the MCP reference server into puts.
func readMemory(records *splitter, opts Options) (*File, error) {
	m := memory{index: map[statement]int{}, observed: map[string]bool{}, opts: opts}
	for ; !records.done; records.next() {
		if err := m.add(records.record); err != nil {
			return nil, err
		}
		if records.count%progressEvery == 0 {
			opts.Progress(records.count)
		}
	}
	if records.err != nil {
		return nil, records.err
	}
	opts.Progress(records.count)
	return &File{parts: [][]Put{m.finish()}}, nil
}

// statement identifies an observation, a relation or (by name alone) a bare entity.
type statement struct{ name, observation, relation, to string }

type memory struct {
	opts     Options
	puts     []Put
	index    map[statement]int // into puts
	observed map[string]bool   // entities that have an observation
}

func (m *memory) add(r record) error {
	kind, malformed := memoryType(r.text)
	if err := r.drop(m.opts.IgnoreFields); err != nil {
		return err
	}
	switch {
	case kind == "entity":
		return m.addEntity(r)
	case kind == "relation":
		return m.addRelation(r)
	case malformed != nil:
		if err := decode(r, new(map[string]jsontext.Value)); err != nil {
			return err
		}
	}
	return r.fault("type", `this is an MCP memory file, so each line needs a "type" of "entity" or "relation", and no "content"; import other records from a file of their own`)
}

func (m *memory) addEntity(r record) error {
	var e entity
	if err := decode(r, &e); err != nil {
		return err
	}
	if isBlank(e.Name) {
		return missing(r, "name")
	}
	if int64(len(e.Name))*int64(len(e.Observations)) > int64(m.opts.MaxLine) {
		fault := r.fault("name", fmt.Sprintf("the name, repeated for each observation, comes to more than %d bytes; shorten it", m.opts.MaxLine))
		fault.TooLarge = true
		return fault
	}
	properties, alone := []string{"entity:" + e.Name}, e.Name
	if !isBlank(e.EntityType) {
		properties = append(properties, "entity_type:"+e.EntityType)
		alone += " (" + e.EntityType + ")"
	}
	for _, observation := range slices.DeleteFunc(e.Observations, isBlank) {
		m.observed[e.Name] = true
		m.merge(r, statement{name: e.Name, observation: observation}, e.Name+": "+observation, properties...)
	}
	if !m.observed[e.Name] {
		m.merge(r, statement{name: e.Name}, alone, properties...)
	}
	return nil
}

// addRelation makes a record and no citation: relations may form cycles, and neither end rests on the other.
func (m *memory) addRelation(r record) error {
	var rel relation
	switch err := decode(r, &rel); {
	case err != nil:
		return err
	case isBlank(rel.From):
		return missing(r, "from")
	case isBlank(rel.To):
		return missing(r, "to")
	case isBlank(rel.RelationType):
		return missing(r, "relationType")
	}
	m.merge(r, statement{name: rel.From, relation: rel.RelationType, to: rel.To},
		rel.From+" "+rel.RelationType+" "+rel.To,
		"entity:"+rel.From, "entity:"+rel.To, "relation:"+rel.RelationType, "from:"+rel.From, "to:"+rel.To)
	return nil
}

// merge adds a put for a new statement. A repeat adds only its properties.
func (m *memory) merge(r record, about statement, content string, properties ...string) {
	i, seen := m.index[about]
	if !seen {
		i = len(m.puts)
		m.index[about] = i
		m.puts = append(m.puts, Put{Line: r.line, Content: content})
	}
	m.puts[i].Properties = append(m.puts[i].Properties, properties...)
}

// finish drops repeated properties, and the record of a bare entity that a later line gave observations.
func (m *memory) finish() []Put {
	for name := range m.observed {
		if i, ok := m.index[statement{name: name}]; ok {
			m.puts[i] = Put{}
		}
	}
	for i := range m.puts {
		slices.Sort(m.puts[i].Properties)
		m.puts[i].Properties = slices.Compact(m.puts[i].Properties)
	}
	return slices.DeleteFunc(m.puts, func(put Put) bool { return put.Content == "" })
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func missing(r record, field string) error {
	return r.fault(field, fmt.Sprintf("field %q is missing or blank", field))
}
