package premise

import "github.com/premise/premise/index"

// View is a valid version as [Store.Get] returns it: its content, with the rest
// a call away.
type View struct {
	Content string

	// No more than four words fit in registers. With more, Get took half as long again.
	head  *index.Head
	store *Store
}

func (s *Store) view(head *index.Head) View { return View{head.Content(), head, s} }

// ID returns the record's id.
func (v View) ID() string {
	if v.head == nil {
		return ""
	}
	return v.head.ID()
}

// Lane returns the record's lane.
func (v View) Lane() string {
	if v.head == nil {
		return ""
	}
	return v.head.Lane()
}

// Ref names the version that was read. Cite it in what you derive from it.
func (v View) Ref() string {
	if v.head == nil {
		return ""
	}
	return v.store.graph.Ref(v.head.Num).String()
}

// Version counts the record's versions from 1.
func (v View) Version() int {
	if v.head == nil {
		return 0
	}
	return int(v.head.Ordinal)
}

// Record returns the version in full, as it was when read.
func (v View) Record() Record {
	if v.head == nil {
		return Record{}
	}
	return v.store.record(v.store.cachedAccess(), v.head, index.Valid, v.Content)
}
