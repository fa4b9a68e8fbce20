// Package laneschema checks content against a lane's JSON Schema. All writers
// wait while it does, so it loads nothing and its work is bounded.
package laneschema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxSchemaBytes  = 64 << 10
	maxSchemaTokens = 8000
	maxDepth        = 64 // of a schema, and of content
	maxMessage      = 300
)

const location = "premise:///schema"

// Schema is a compiled schema. It is not safe for concurrent use.
type Schema struct {
	root  *jsonschema.Schema
	meter meter
}

// Compile compiles a schema that stands alone. Without $schema it is of draft 2020-12.
func Compile(source string) (_ *Schema, err error) {
	if len(source) > maxSchemaBytes {
		return nil, fmt.Errorf("it has %d bytes; the limit is %d", len(source), maxSchemaBytes)
	}
	doc, err := decode(source, maxSchemaTokens)
	if err != nil {
		return nil, err
	}
	s := &Schema{meter: budget}
	defer rescue(&err)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	compiler.UseRegexpEngine(s.meter.compilePattern)
	compiler.DefaultDraft(jsonschema.Draft2020)
	if err := compiler.AddResource(location, doc); err != nil {
		return nil, brief(err)
	}
	if s.root, err = compiler.Compile(location); err != nil {
		return nil, brief(err)
	}
	if err := s.meter.attach(s.root); err != nil {
		return nil, err
	}
	return s, nil
}

// Validate says how content fails to be JSON that fits the schema.
func (s *Schema) Validate(content string) (err error) {
	value, err := decode(content, len(content))
	if err != nil {
		return err
	}
	s.meter = budget
	defer rescue(&err)
	if err := s.root.Validate(value); err != nil {
		return brief(err)
	}
	return nil
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to itself; copy what it needs into $defs")
}

// decode reads numbers as float64, since the exact value of 1e999999 is huge.
func decode(text string, maxTokens int) (value any, err error) {
	dec := jsontext.NewDecoder(strings.NewReader(text))
	for tokens := 0; dec.PeekKind() != jsontext.KindInvalid; tokens++ {
		if _, err := dec.ReadToken(); err != nil {
			break // Unmarshal reports it
		}
		if dec.StackDepth() > maxDepth {
			return nil, fmt.Errorf("it is nested more than %d levels deep", maxDepth)
		}
		if tokens >= maxTokens {
			return nil, fmt.Errorf("it has more than %d JSON tokens", maxTokens)
		}
	}
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", brief(err))
	}
	return value, nil
}

// brief keeps the first cause of an error that may have thousands.
func brief(err error) error {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	if failed, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		for len(failed.Causes) > 0 {
			failed = failed.Causes[0]
		}
		err = failed
	}
	message := []rune(strings.ReplaceAll(err.Error(), location, ""))
	if len(message) > maxMessage { // it quotes a long value, and gives the reason last
		message = slices.Concat(message[:maxMessage/2], []rune("..."), message[len(message)-maxMessage/2:])
	}
	return errors.New(string(message))
}
