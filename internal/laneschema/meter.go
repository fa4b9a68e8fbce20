package laneschema

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// meter is the work that is left. Counting it, and not time, gives the same
// verdict on any machine.
type meter int64

const (
	budget     = 50_000_000
	visitCost  = 250 // of trying one subschema on one value
	valueCost  = 50  // of comparing or hashing one value
	maxPattern = 1024
	maxChain   = 32 // subschemas applied in turn to the same value
)

var errTooCostly = errors.New("it takes too much work to check; simplify the schema or shorten the content")

// spend panics when the budget is gone, as the validator has no other way to stop.
func (m *meter) spend(work int64) {
	if *m -= meter(work); *m < 0 {
		panic(errTooCostly)
	}
}

func rescue(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

// attach puts a meter in front of every subschema. A format is the only hook
// that runs before a schema descends, so each becomes a format and a reference
// to its former self.
func (m *meter) attach(root *jsonschema.Schema) error {
	all, seen := []*jsonschema.Schema{root}, map[*jsonschema.Schema]bool{root: true}
	chains := map[*jsonschema.Schema]int{}
	for i := 0; i < len(all); i++ {
		s := all[i]
		if s.DynamicRef != nil || s.RecursiveRef != nil {
			return errors.New("$dynamicRef and $recursiveRef are not supported; use $ref")
		}
		if chain(s, maxChain, chains) > maxChain {
			return fmt.Errorf("it applies more than %d schemas in turn to one value; look for a $ref that loops", maxChain)
		}
		for _, child := range slices.Concat(inPlace(s), below(s)) {
			if !seen[child] {
				all, seen[child] = append(all, child), true
			}
		}
	}
	for _, s := range all {
		const refEndsTheSchema = 7
		inner := *s
		*s = jsonschema.Schema{Location: s.Location, DraftVersion: refEndsTheSchema, Format: m.toll(&inner), Ref: &inner}
	}
	return nil
}

// chain returns the length of the longest run of schemas from s that apply to
// one value, or more than room if that is too long.
func chain(s *jsonschema.Schema, room int, known map[*jsonschema.Schema]int) int {
	if length, ok := known[s]; ok || room == 0 {
		return max(length, 1)
	}
	longest := 0
	for _, next := range inPlace(s) {
		if longest = max(longest, chain(next, room-1, known)); longest >= room {
			return longest + 1
		}
	}
	known[s] = longest + 1
	return longest + 1
}

func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	list := slices.Concat([]*jsonschema.Schema{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf)
	list = slices.AppendSeq(list, maps.Values(s.DependentSchemas))
	return present(list, slices.Collect(maps.Values(s.Dependencies))...)
}

func below(s *jsonschema.Schema) []*jsonschema.Schema {
	list := append([]*jsonschema.Schema{s.PropertyNames, s.UnevaluatedProperties, s.Contains, s.Items2020, s.UnevaluatedItems}, s.PrefixItems...)
	list = slices.AppendSeq(slices.AppendSeq(list, maps.Values(s.Properties)), maps.Values(s.PatternProperties))
	return present(list, s.AdditionalProperties, s.Items, s.AdditionalItems)
}

// present returns the schemas in a list, and in fields that may hold some.
func present(list []*jsonschema.Schema, fields ...any) []*jsonschema.Schema {
	for _, field := range fields {
		switch field := field.(type) {
		case *jsonschema.Schema:
			list = append(list, field)
		case []*jsonschema.Schema:
			list = append(list, field...)
		}
	}
	return slices.DeleteFunc(list, func(s *jsonschema.Schema) bool { return s == nil })
}

// toll charges for all that a schema does besides patterns and subschemas.
func (m *meter) toll(s *jsonschema.Schema) *jsonschema.Format {
	fixed := int64(visitCost + len(s.Required) + len(s.DependentSchemas))
	for _, names := range s.DependentRequired {
		fixed += int64(1 + len(names))
	}
	for _, dependency := range s.Dependencies {
		names, _ := dependency.([]string)
		fixed += int64(1 + len(names))
	}
	if s.Enum != nil {
		fixed += weight(s.Enum.Values)
	}
	if s.Const != nil {
		fixed += weight(*s.Const)
	}
	return &jsonschema.Format{Name: "work", Validate: func(value any) error {
		m.spend(fixed)
		switch value := value.(type) {
		case string:
			m.spend(int64(len(value)))
		case map[string]any:
			m.spend(int64(len(value)) * 8)
		case []any:
			if m.spend(int64(len(value)) * 8); s.UniqueItems {
				m.spend(2 * weight(value))
			}
		}
		return nil
	}}
}

// weight is the cost of comparing a value. It recurses at most maxDepth deep.
func weight(value any) int64 {
	total := int64(valueCost)
	switch value := value.(type) {
	case string:
		total = 4 + int64(len(value))/8
	case []any:
		for _, item := range value {
			total += weight(item)
		}
	case map[string]any:
		for name, item := range value {
			total += weight(name) + weight(item)
		}
	}
	return total
}

// pattern is a regular expression that pays for its worst case.
type pattern struct {
	*regexp.Regexp
	meter *meter
	size  int64
}

func (m *meter) compilePattern(source string) (jsonschema.Regexp, error) {
	if len(source) > maxPattern {
		return nil, fmt.Errorf("a pattern may have %d bytes", maxPattern)
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	size := int64(len(program.Inst))
	m.spend((size + int64(len(source))) * visitCost)
	compiled, err := regexp.Compile(source)
	return pattern{compiled, m, size}, err
}

func (p pattern) MatchString(s string) bool {
	p.meter.spend(p.size * int64(len(s)+1))
	return p.Regexp.MatchString(s)
}
