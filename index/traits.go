package index

import (
	"runtime"
	"sync"
	"unique"
	"weak"

	"github.com/premise/premise/internal/commit"
)

// Traits say where a version lives and who wrote it. Most versions have the same
// ones as many others, so they share them: see Intern.
type Traits struct {
	Lane       string
	ScopeToken commit.Token
	Scope      string
	Home       bool
	Authority  string
	Provenance commit.Provenance
}

// interned maps a unique.Handle[Traits] to a weak.Pointer[Traits]. A handle would
// do by itself, but reading a field through one copies the whole struct.
var interned sync.Map

// Intern returns the one shared copy of some traits, which must not be changed.
// It shares no memory with them, and is freed with the last head that has it.
func Intern(traits Traits) *Traits {
	handle := unique.Make(traits)
	if known, ok := interned.Load(handle); ok {
		if shared := known.(weak.Pointer[Traits]).Value(); shared != nil {
			return shared
		}
	}
	shared := new(handle.Value())
	pointer := weak.Make(shared)
	interned.Store(handle, pointer)
	runtime.AddCleanup(shared, func(handle unique.Handle[Traits]) { interned.CompareAndDelete(handle, pointer) }, handle)
	return shared
}
