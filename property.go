package premise

import (
	"cmp"
	"context"

	"github.com/premise/premise/index"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/state"
)

// PropertyAction is what a [PropertyEdit] does.
type PropertyAction string

// The actions of a [PropertyEdit].
const (
	AddProperty    PropertyAction = "add"        // takes Properties
	RemoveProperty PropertyAction = "remove"     // takes Properties
	Connect        PropertyAction = "connect"    // takes Other
	Disconnect     PropertyAction = "disconnect" // takes Other
	Group          PropertyAction = "group"      // takes Group
	Ungroup        PropertyAction = "ungroup"    // takes Group
	Unadjust       PropertyAction = "unadjust"   // takes Other; either record may be the adjusted one
)

// PropertyEdit changes how records are labelled or linked.
type PropertyEdit struct {
	Action PropertyAction
	// IDs are the records to change: all of them, or none.
	IDs        []string
	Properties Properties
	Group      string
	// Other is the id at the other end of a connection or an adjustment.
	Other  string
	Source string
	DryRun bool
}

// Property edits labels, connections, groups or adjustment links. It writes no
// version and invalidates nothing, except that removing a record's last
// adjustment link readmits it if its premises allow.
func (s *Store) Property(ctx context.Context, edit PropertyEdit) (Change, error) {
	return s.write(ctx, guard{dryRun: edit.DryRun}, func(c *call) error {
		if err := edit.check(); err != nil {
			return err
		}
		for _, id := range edit.IDs {
			if err := c.editProperties(id, &edit); err != nil {
				return err
			}
		}
		if len(edit.IDs) > 1 {
			c.result = nil
		}
		return nil
	})
}

func (e *PropertyEdit) check() error {
	var takes string
	var err error
	switch e.Action {
	case AddProperty, RemoveProperty:
		takes, err = "property", checkCount("properties", len(e.Properties), MaxProperties)
		for _, property := range e.Properties {
			err = cmp.Or(err, checkProperty(takes, property))
		}
	case Group, Ungroup:
		takes, err = "group", checkName("group", e.Group)
	case Connect, Disconnect, Unadjust:
		takes, err = "other", checkName("other", e.Other)
	default:
		return refuse(ErrInvalid, "action %.80q is unknown; use add, remove, connect, disconnect, group, ungroup or unadjust", e.Action).field("action")
	}
	given := map[string]bool{"property": len(e.Properties) > 0, "group": e.Group != "", "other": e.Other != ""}
	if !given[takes] {
		return refuse(ErrInvalid, "%s needs %s; give it", e.Action, takes).field(takes)
	}
	for _, field := range []string{"property", "group", "other"} {
		if given[field] && field != takes {
			return refuse(ErrInvalid, "%s takes no %s; leave it out", e.Action, field).field(field)
		}
	}
	if len(e.IDs) == 0 {
		return requireName("id", "")
	}
	return cmp.Or(err, checkName("source", e.Source), checkCount("ids", len(e.IDs)*max(len(e.Properties), 1), MaxBatch))
}

func (c *call) editProperties(id string, e *PropertyEdit) (err error) {
	if id == e.Other && id != "" {
		return refuse(ErrInvalid, "%q cannot be linked to itself; name another record", id).field("other")
	}
	if e.Action == Unadjust {
		return c.unadjust(id, e)
	}
	if c.result, err = c.annotatable(id, e.Source); err != nil {
		return err
	}
	switch e.Action {
	case Connect, Disconnect:
		return c.connect(c.result, e)
	case Group, Ungroup:
		return c.setProperty(c.result.Record, commit.Group, e.Group, e.Action == Group, e.Source)
	default:
		for _, property := range e.Properties {
			if err := c.setProperty(c.result.Record, commit.Labelled, property, e.Action == AddProperty, e.Source); err != nil {
				return err
			}
		}
		return nil
	}
}

// connect changes a connection at both its ends. An erased end has lost its
// half already, and the other can still drop its own.
func (c *call) connect(head *index.Head, e *PropertyEdit) error {
	other, err := c.target(e.Other)
	if err == nil && e.Action == Connect && state.IsErased(other) {
		err = c.requireValid(other)
	}
	if err != nil {
		return AsError(err).field("other")
	}
	if err := c.setProperty(head.Record, commit.Connection, other.ID(), e.Action == Connect, e.Source); err != nil {
		return err
	}
	return c.setProperty(other.Record, commit.Connection, head.ID(), e.Action == Connect, e.Source)
}

// setProperty makes a record have a property or not, unless that is so already.
func (c *call) setProperty(record uint32, facet commit.Facet, value string, wanted bool, source string) error {
	head := c.graph.Head(record)
	stamp, held, count := c.now, false, 0
	for _, p := range head.Notes().Properties {
		if !p.IsOf(head) {
			continue
		}
		if !p.Removed {
			count++
		}
		if p.Facet == facet && p.Value == value {
			stamp, held = max(stamp, p.Stamp+1), !p.Removed
		}
	}
	if held == wanted {
		return nil
	}
	op := c.tx.OpOn(head, commit.RemoveProperty)
	if wanted {
		if count >= MaxProperties {
			return refuse(ErrTooLarge, "%q has %d properties, groups and connections, which is the limit; remove some", head.ID(), count).about(head.ID())
		}
		op.Kind = commit.AddProperty
	}
	op.Facet, op.Stamp, op.Source = facet, stamp, source
	if facet == commit.Connection {
		op.Link = value
	} else {
		op.Text = &commit.Text{Content: value}
	}
	return c.tx.Emit(op)
}

// unadjust removes the link between two records, whichever adjusts the other.
func (c *call) unadjust(id string, e *PropertyEdit) error {
	adjusted, err := c.find(id)
	if err != nil {
		return err
	}
	by, err := c.find(e.Other)
	if err != nil {
		return AsError(err).field("other")
	}
	if c.adjustment(adjusted, by.ID()) == nil && c.adjustment(by, id) != nil {
		adjusted, by = by, adjusted
	}
	if c.result, err = c.annotatable(adjusted.ID(), e.Source); err != nil {
		return err
	}
	if mark := c.adjustment(adjusted, by.ID()); mark != nil {
		return c.lift(adjusted, mark, commit.Unadjust, e.Source)
	}
	return nil
}
