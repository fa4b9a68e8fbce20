package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"

	"github.com/premise/premise/internal/laneschema"
	"github.com/premise/premise/internal/wire"
)

// File is a policy as an operator writes it: what differs from the default.
type File struct {
	BulkThreshold *int                `json:"bulk_threshold,omitzero" toml:"bulk_threshold"`
	BulkPerHour   *int                `json:"bulk_per_hour,omitzero"  toml:"bulk_per_hour"`
	Lanes         map[string]LaneFile `json:"lanes,omitzero"          toml:"lanes"`
	Profiles      map[string]Profile  `json:"profiles,omitzero"       toml:"profiles"`
}

// LaneFile is a lane as a [File] declares it.
type LaneFile struct {
	Schema Schema `json:"schema,omitzero"            toml:"schema,omitempty"`
	Signed bool   `json:"require_signature,omitzero" toml:"require_signature,omitempty"`
	Home   bool   `json:"home,omitzero"              toml:"home,omitempty"`
}

// Schema is the text of a JSON Schema. In JSON, the schema itself will do as well.
type Schema string

// UnmarshalJSONFrom accepts both forms.
func (s *Schema) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if kind := dec.PeekKind(); kind == jsontext.KindString || kind == jsontext.KindNull {
		return json.UnmarshalDecode(dec, (*string)(s))
	}
	value, err := dec.ReadValue()
	*s = Schema(value)
	return err
}

// Parse reads a policy file in TOML or JSON. Any error is a [*wire.Error].
func Parse(text []byte) (file File, err error) {
	text = bytes.TrimPrefix(text, []byte(wire.BOM))
	if jsontext.Value(text).Kind() != jsontext.KindBeginObject {
		if text, err = fromTOML(text); err != nil {
			return file, &wire.Error{Message: err.Error()}
		}
	}
	err = wire.Unmarshal(text, &file)
	return file, err
}

// fromTOML converts to JSON, so that one strict decoder serves both formats.
func fromTOML(text []byte) ([]byte, error) {
	var tree map[string]any
	err := toml.Unmarshal(text, &tree)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(tree, json.Deterministic(true))
}

// TOML returns the file's text.
func (f *File) TOML() (string, error) {
	text, err := toml.Marshal(f)
	return string(text), err
}

// File returns the file that declares the policy. It leaves out adopted lanes,
// or setting it again would lift their restrictions.
func (p *Policy) File() File {
	file := File{new(p.BulkThreshold), new(p.BulkPerHour), map[string]LaneFile{}, map[string]Profile{}}
	for name, lane := range p.Lanes {
		if lane.Adopted == nil {
			file.Lanes[name] = lane.LaneFile
		}
	}
	for name, profile := range p.Profiles {
		if name != Operator {
			file.Profiles[name] = Profile{slices.Clone(profile.Read), slices.Clone(profile.Write), slices.Clone(profile.May)}
		}
	}
	return file
}

// CheckSchemas compiles the file's schemas.
func (f *File) CheckSchemas() error {
	for _, name := range slices.Sorted(maps.Keys(f.Lanes)) {
		if schema := f.Lanes[name].Schema; schema != "" {
			if _, err := laneschema.Compile(string(schema)); err != nil {
				return fault("lanes."+name+".schema", "%v", err)
			}
		}
	}
	return nil
}

func fault(field, format string, args ...any) error {
	return &wire.Error{Field: field, Message: fmt.Sprintf("%q: ", field) + fmt.Sprintf(format, args...)}
}

// Declaring returns the policy that a file puts in the place of p. Any error is
// a [*wire.Error].
func (p *Policy) Declaring(file *File) (*Policy, error) {
	next := Default()
	next.BulkThreshold, next.BulkPerHour = *cmp.Or(file.BulkThreshold, &next.BulkThreshold), *cmp.Or(file.BulkPerHour, &next.BulkPerHour)
	if next.BulkThreshold < 1 {
		return nil, fault("bulk_threshold", "give 1 or more")
	}
	if next.BulkPerHour < 0 {
		return nil, fault("bulk_per_hour", "give 0 or more")
	}
	for name, lane := range p.Lanes {
		if lane.Adopted != nil {
			next.Lanes[name] = lane
		}
	}
	declared := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(file.Lanes)) {
		stored := LaneName(name)
		if declared[stored] {
			return nil, fault("lanes."+name, "it is declared twice, since lane names ignore case")
		}
		declared[stored], next.Lanes[stored] = true, Lane{LaneFile: file.Lanes[name]}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Profiles)) {
		if err := next.declareProfile(name, file.Profiles[name]); err != nil {
			return nil, err
		}
	}
	return next, nil
}

func (p *Policy) declareProfile(name string, given Profile) error {
	field := "profiles." + name
	if strings.EqualFold(name, Operator) {
		return fault(field, "operator may do everything and cannot be redefined; declare another profile")
	}
	if name != Agent && strings.EqualFold(name, Agent) {
		return fault(field, "profile names are case-sensitive, so this would leave %s as it is; write it in lower case", Agent)
	}
	for _, power := range given.May {
		if !slices.Contains(powers, power) {
			return fault(field+".may", "%.80q is not a power; use any of %s", power, powers)
		}
	}
	read, readErr := p.laneList(field+".read", given.Read)
	write, writeErr := p.laneList(field+".write", given.Write)
	p.Profiles[name] = Profile{read, write, slices.Compact(slices.Sorted(slices.Values(given.May)))}
	return cmp.Or(readErr, writeErr)
}

func (p *Policy) laneList(field string, names []string) (list []string, err error) {
	for _, name := range names {
		stored, exists := p.Lane(name)
		if !exists && name != AllLanes {
			return nil, fault(field, "lane %.80q does not exist; declare it, or use one of %s", name, strings.Join(p.LaneNames(), ", "))
		}
		list = append(list, stored)
	}
	slices.Sort(list)
	return slices.Compact(list), nil
}
