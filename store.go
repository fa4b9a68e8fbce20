package premise

import (
	"cmp"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/premise/premise/internal/audit"
	"github.com/premise/premise/internal/catalog"
	"github.com/premise/premise/internal/commit"
	"github.com/premise/premise/internal/engine"
	"github.com/premise/premise/internal/link"
	"github.com/premise/premise/internal/policy"
)

// Placement is what reads trust to know that a record is stale.
type Placement string

const (
	// Eager trusts the marks that cascades leave. A read is one lookup.
	Eager Placement = "eager"
	// Resolve also walks each record's premises, remembering what it found, and
	// so refuses a record even if a cascade missed it.
	Resolve Placement = "resolve"
)

// Options configure [Open]. The zero value is safe.
type Options struct {
	// Placement is Eager by default.
	Placement Placement
	// Principal is recorded as who made each change: by default, the OS user.
	Principal string
	// Wait is how long to wait if another process has the store open.
	Wait time.Duration
	// Validators have the last word on every new version.
	Validators []Validator
	// Clock replaces the system's. The store's time never goes back, whatever
	// it returns.
	Clock func() time.Time
	// Logger hears of repairs and background failures. By default nobody does.
	Logger *slog.Logger
	// Archive is a folder to which every commit is copied, without its text, in
	// the background. The store remembers it, so it need be given only once.
	Archive string
	// StopArchive makes the store forget its archive. The files stay.
	StopArchive bool
}

// Validator refuses a version by returning an error. It runs while all other
// writes wait, and may call only [Store.Get] on the store.
type Validator func(draft Draft, premises []View) error

// shared is what all handles on one store have in common.
type shared struct {
	engine     *engine.Engine
	validators []Validator
	catalog    *catalog.Catalog
	words      *catalog.Words
	replicator atomic.Pointer[replicator]
	// draft is where the one writer puts each version together.
	draft struct {
		op      commit.Op
		version commit.Version
		text    commit.Text
	}
	trail *audit.Trail
}

// Open opens the store in dir, creating it if need be, as the operator profile.
// opts may be nil. It fails with [ErrLocked] if the store is already open.
func Open(dir string, opts *Options) (*Store, error) { return openTuned(dir, opts, engine.Tuning{}) }

func init() {
	link.OpenTuned = func(dir string, opts any, tuning engine.Tuning) (link.Store, error) {
		options, _ := opts.(*Options)
		return openTuned(dir, options, tuning)
	}
}

func openTuned(dir string, opts *Options, tuning engine.Tuning) (*Store, error) {
	opts = cmp.Or(opts, &Options{})
	config, err := opts.config(dir)
	if err != nil {
		return nil, err
	}
	config.Tuning = tuning
	e, err := engine.Open(config)
	if err != nil {
		return nil, AsError(err)
	}
	return newStore(e, opts), nil
}

func (o *Options) config(dir string) (engine.Config, error) {
	config := engine.Config{Dir: dir, Resolve: o.Placement == Resolve, Wait: o.Wait, Clock: o.Clock, Logger: o.Logger}
	if dir == "" {
		return config, refuse(ErrInvalid, "name the store's directory").field("dir")
	}
	if o.Placement != "" && o.Placement != Eager && o.Placement != Resolve {
		return config, refuse(ErrInvalid, "placement %q is unknown; use %s or %s", o.Placement, Eager, Resolve).field("placement")
	}
	if config.StopArchive = o.StopArchive; o.Archive != "" {
		folder, err := filepath.Abs(o.Archive)
		if config.Archive = folder; err != nil {
			return config, AsError(err)
		}
		if o.StopArchive {
			return config, refuse(ErrInvalid, "either name an archive or stop it").field("archive")
		}
	}
	return config, checkName("principal", o.Principal)
}

func newStore(e *engine.Engine, opts *Options) *Store {
	return &Store{
		shared: &shared{engine: e, validators: opts.Validators, catalog: catalog.New(e.State), words: catalog.NewWords(e), trail: audit.New(e)},
		graph:  e.State.Graph,
		handle: handle{caller: Caller{Profile: policy.Operator, Principal: cmp.Or(opts.Principal, osUser())}},
	}
}

var osUser = sync.OnceValue(func() string {
	if current, err := user.Current(); err == nil {
		return "os:" + current.Username
	}
	return "os:" + strconv.Itoa(os.Getuid())
})

// Close closes the store, for this handle and every other. Calls that come
// later fail with [ErrUnavailable].
func (s *Store) Close() error { return failure(s.engine.Close()) }

// Dir returns the store's directory.
func (s *Store) Dir() string { return s.engine.Dir() }
