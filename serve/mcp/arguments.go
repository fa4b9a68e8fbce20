package mcp

import (
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/premise/premise/internal/wire"
	"github.com/premise/premise/serve"
)

// arguments are the fields of a tool call. The adapter changes only those that
// it understands, and leaves whatever is wrong for the operation to refuse.
type arguments map[string]jsontext.Value

func parseArguments(data []byte) (arguments, error) {
	args := arguments{}
	if len(data) == 0 || jsontext.Value(data).Kind() == jsontext.KindNull {
		return args, nil
	}
	if err := serve.CheckSize(data); err != nil {
		return nil, err
	}
	err := wire.Unmarshal(data, &args)
	for _, name := range []string{"expires_at", "as_of"} { // other strings take "" as absent by themselves
		if string(args[name]) == `""` {
			delete(args, name)
		}
	}
	return args, err
}

// has takes null and "" as absent: models send both for fields that they mean to leave out.
func (args arguments) has(name string) bool {
	value := string(args[name])
	return value != "" && value != "null" && value != `""`
}

// string returns "" unless the field is a string.
func (args arguments) string(name string) string {
	var value string
	if args.has(name) {
		_ = json.Unmarshal(args[name], &value)
	}
	return value
}

func (args arguments) setString(name, value string) {
	args[name], _ = jsontext.AppendQuote(nil, value) // it came from JSON, so it is UTF-8
}

// boundLimit gives limit a default and a ceiling.
func (args arguments) boundLimit(byDefault int) {
	limit, err := strconv.Atoi(string(args["limit"]))
	switch {
	case !args.has("limit") || err == nil && limit == 0:
		args["limit"] = strconv.AppendInt(nil, int64(byDefault), 10)
	case limit > maxLimit:
		args["limit"] = strconv.AppendInt(nil, maxLimit, 10)
	}
}

func (args arguments) encode() []byte {
	data, _ := json.Marshal(args) // every value has been parsed once
	return data
}
