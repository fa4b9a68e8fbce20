package wire

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// advise finishes the message about an unknown field of a struct.
func advise(unknown string, in reflect.Type) string {
	known := fieldNames(in)
	if len(known) == 0 {
		return "; no fields are taken here"
	}
	list := strings.Join(known, ", ")
	if near := nearest(unknown, known); near != "" {
		return fmt.Sprintf(" (did you mean %q?); the fields are %s", near, list)
	}
	return "; the fields are " + list
}

// fieldNames lists the JSON names of a struct's fields, with those it embeds.
func fieldNames(t reflect.Type) []string {
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	var names []string
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-":
		case name == "" && (field.Anonymous || strings.Contains(options, "embed")):
			shadowed := func(inner string) bool { return slices.Contains(names, inner) }
			names = append(names, slices.DeleteFunc(fieldNames(field.Type), shadowed)...)
		case field.IsExported():
			names = append(names, cmp.Or(name, field.Name))
		}
	}
	return names
}

// nearest returns the known name that name is most likely a slip for, or "".
func nearest(name string, known []string) string {
	name = strings.ToLower(clip(name))
	best, least := "", min(3, (len(name)+1)/2)
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}
