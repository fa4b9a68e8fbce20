package serve

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/premise/premise"
)

// CorrectRequest is the request of [Correct].
type CorrectRequest struct {
	ID string `json:"id"`
	premise.CorrectOptions
}

// Correct pins a correction to a record, or retracts one.
var Correct = define(Operation{
	Name: "correct",
	Description: "Say that a record was never true. It is no longer served, whoever asks for it gets your text instead, and " +
		"every record that cites it goes stale. If it was true and has changed, use update or put instead. " +
		"With retract in place of text, take a correction back.",
	Writes: true, Invalidates: true, Batchable: true,
	fields: map[string]string{
		"text":    "What is wrong, or what is true instead.",
		"retract": "In place of text: the id of a correction to take back.",
	},
}, func(ctx context.Context, store *premise.Store, r CorrectRequest) (premise.CorrectionChange, error) {
	return store.Correct(ctx, r.ID, r.CorrectOptions)
})

// PropertyRequest is the request of [Property].
type PropertyRequest struct {
	Action     premise.PropertyAction `json:"action"`
	ID         string                 `json:"id,omitzero"`
	IDs        []string               `json:"ids,omitzero"`
	Property   string                 `json:"property,omitzero"`
	Label      string                 `json:"label,omitzero"`
	Value      string                 `json:"value,omitzero"`
	Properties premise.Properties     `json:"properties,omitzero"`
	Group      string                 `json:"group,omitzero"`
	Other      string                 `json:"other,omitzero"`
	To         string                 `json:"to,omitzero"`
	Target     string                 `json:"target,omitzero"`
	Source     string                 `json:"source,omitzero"`
	DryRun     bool                   `json:"dry_run,omitzero"`
	needlessConfirm
}

// Property labels, connects and groups records.
var Property = define(Operation{
	Name: "property",
	Description: "Add or remove a label:value property, connect or disconnect two records, put records in a group or take " +
		"them out, or remove an adjustment link. None of these is a citation: nothing goes stale through them.",
	Writes: true, Batchable: true,
	fields: map[string]string{
		"action":     "add or remove (with property); connect, disconnect or unadjust (with other); group or ungroup (with group).",
		"ids":        "In place of id: several records, or the two ends of a link.",
		"property":   `A property, as "label:value".`,
		"label":      "With value, in place of property.",
		"value":      "With label, in place of property.",
		"properties": `Several properties, each as "label:value".`,
		"group":      "The group's name.",
		"other":      "The id of the record at the other end of the connection or adjustment.",
		"to":         "Another name for other.",
		"target":     "Another name for other.",
	},
}, func(ctx context.Context, store *premise.Store, r PropertyRequest) (premise.Change, error) {
	edit, err := r.edit()
	if err != nil {
		return premise.Change{}, err
	}
	return store.Property(ctx, edit)
})

// edit brings the ways of saying one thing to a single form.
func (r PropertyRequest) edit() (premise.PropertyEdit, error) {
	edit := premise.PropertyEdit{
		Action: premise.PropertyAction(strings.ToLower(string(r.Action))), IDs: slices.Concat(given(r.ID), r.IDs),
		Properties: slices.Concat(given(r.Property), []string(r.Properties)), Group: r.Group, Other: cmp.Or(r.Other, r.To, r.Target),
		Source: r.Source, DryRun: r.DryRun,
	}
	switch {
	case len(given(r.Other, r.To, r.Target)) > 1:
		return edit, invalid("other", "other, to and target mean the same; give one of them")
	case (r.Label == "") != (r.Value == ""), strings.Contains(r.Label, ":"):
		return edit, invalid("label", `give a label without a colon and a value, or property as "label:value"`)
	case r.Label != "":
		edit.Properties = append(edit.Properties, r.Label+":"+r.Value)
	}
	links := slices.Contains([]premise.PropertyAction{premise.Connect, premise.Disconnect, premise.Unadjust}, edit.Action)
	if links && edit.Other == "" && len(edit.IDs) == 2 {
		edit.IDs, edit.Other = edit.IDs[:1], edit.IDs[1]
	}
	return edit, nil
}

func given(values ...string) []string {
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}
