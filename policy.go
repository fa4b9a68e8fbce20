package premise

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/premise/premise/internal/policy"
	"github.com/premise/premise/internal/wire"
)

// MaxPolicy is the size of the largest policy file, in bytes.
const MaxPolicy = 256 << 10

// PolicyFile declares lanes, profiles and the bulk limits. Its JSON is a policy
// file, as [Store.PolicySet] takes it.
type PolicyFile struct {
	// BulkThreshold is how many records a call may take with it before it needs
	// confirming, and BulkPerHour how many such calls a profile may make. Nil
	// stands for the default.
	BulkThreshold *int                    `json:"bulk_threshold,omitzero"`
	BulkPerHour   *int                    `json:"bulk_per_hour,omitzero"`
	Lanes         map[string]LaneRules    `json:"lanes,omitzero"`
	Profiles      map[string]ProfileRules `json:"profiles,omitzero"`
}

// LaneRules say what a lane takes.
type LaneRules struct {
	// Schema is the text of a JSON Schema that content must fit.
	Schema string `json:"schema,omitzero"`
	Signed bool   `json:"require_signature,omitzero"`
	// Home keeps the lane's text from other engines.
	Home bool `json:"home,omitzero"`
}

// ProfileRules say what a profile may do.
type ProfileRules struct {
	// Read and Write list lanes, or "*" for all. Write implies Read.
	Read  []string `json:"read"`
	Write []string `json:"write"`
	// May lists powers: erase, revoke, import, export and administer.
	May []string `json:"may,omitempty"`
}

func publicPolicy(file policy.File) PolicyFile {
	public := PolicyFile{file.BulkThreshold, file.BulkPerHour, map[string]LaneRules{}, map[string]ProfileRules{}}
	for name, lane := range file.Lanes {
		public.Lanes[name] = publicLane(lane)
	}
	for name, profile := range file.Profiles {
		rules := ProfileRules{Read: profile.Read, Write: profile.Write}
		for _, power := range profile.May {
			rules.May = append(rules.May, string(power))
		}
		public.Profiles[name] = rules
	}
	return public
}

func publicLane(lane policy.LaneFile) LaneRules {
	return LaneRules{string(lane.Schema), lane.Signed, lane.Home}
}

// Policy is the policy in force.
type Policy struct {
	// File is what this store declares, and Text the same in TOML.
	File PolicyFile `json:"policy"`
	Text string     `json:"text"`
	// Adopted has the lanes that came from other engines and that File does not declare.
	Adopted map[string]AdoptedLane `json:"adopted,omitempty"`
}

// AdoptedLane is a lane with the restrictions that it had at its origin.
type AdoptedLane struct {
	LaneRules
	// Readers and Writers name the profiles for which "*" covers the lane.
	Readers []string `json:"readers"`
	Writers []string `json:"writers"`
}

// PolicyGet returns the policy in force. It needs the administer power.
func (s *Store) PolicyGet(ctx context.Context) (current Policy, err error) {
	err = s.read(ctx, func(v sight) (err error) {
		if err := v.require(policy.Administer); err != nil {
			return err
		}
		file := v.access.Policy.File()
		current = Policy{File: publicPolicy(file), Adopted: map[string]AdoptedLane{}}
		for name, lane := range v.access.Policy.Lanes {
			if from := lane.Adopted; from != nil {
				current.Adopted[name] = AdoptedLane{publicLane(lane.LaneFile), slices.Clone(from.Readers), slices.Clone(from.Writers)}
			}
		}
		current.Text, err = file.TOML()
		return err
	})
	return current, err
}

// PolicyOptions adjust [Store.PolicySet].
type PolicyOptions struct {
	Reason string `json:"reason,omitzero"`
	DryRun bool   `json:"dry_run,omitzero"`
}

// PolicySet replaces the policy with that of a TOML or JSON file, for every
// handle at once. Records that are already stored are not checked again. It
// needs the administer power.
func (s *Store) PolicySet(ctx context.Context, text []byte, opts PolicyOptions) (Change, error) {
	access, err := s.access()
	if err != nil {
		return Change{}, err
	}
	var file policy.File
	if err = (sight{Store: s, access: access}).require(policy.Administer); err == nil {
		file, err = readPolicy(text) // here, so that other writers need not wait for it
	}
	return s.write(ctx, guard{dryRun: opts.DryRun}, func(c *call) error {
		if err := cmp.Or(c.require(policy.Administer), err, checkText("reason", opts.Reason, MaxReason)); err != nil {
			return err
		}
		return c.declare(&file, opts.Reason)
	})
}

func readPolicy(text []byte) (policy.File, error) {
	if err := requireText("policy", string(text), MaxPolicy); err != nil {
		return policy.File{}, err
	}
	file, err := policy.Parse(text)
	if err != nil {
		return file, policyError(err)
	}
	for _, name := range slices.Sorted(maps.Keys(file.Lanes)) {
		err = cmp.Or(err, checkLaneName(policy.LaneName(name)))
	}
	for _, name := range slices.Sorted(maps.Keys(file.Profiles)) {
		err = cmp.Or(err, requireName("profile", name))
	}
	if err := cmp.Or(err, checkCount("lanes", len(file.Lanes), MaxLanes), checkCount("profiles", len(file.Profiles), MaxLanes)); err != nil {
		return file, err
	}
	return file, policyError(file.CheckSchemas())
}

func policyError(err error) error {
	if fault, ok := errors.AsType[*wire.Error](err); ok {
		return refuse(ErrInvalid, "in the policy, %s", fault.Message).field(fault.Field)
	}
	return err
}

func (c *call) declare(file *policy.File, reason string) error {
	current := c.access.Policy
	next, err := current.Declaring(file)
	if err != nil {
		return policyError(err)
	}
	if err := c.checkLanesInUse(next); err != nil {
		return err
	}
	was, wasErr := current.Op("")
	op, err := next.Op(reason)
	if err := cmp.Or(err, wasErr); err != nil || bytes.Equal(was.Payload, op.Payload) {
		return err
	}
	return c.tx.Emit(op)
}

// checkLanesInUse refuses a policy that would strand or move records or effects.
func (c *call) checkLanesInUse(next *policy.Policy) error {
	refusals := map[string]string{}
	for name, lane := range c.access.Policy.Lanes {
		if kept, ok := next.Lanes[name]; !ok {
			refusals[name] = "it cannot be dropped; keep it in the policy"
		} else if kept.Home != lane.Home {
			refusals[name] = "its home setting cannot change; declare a new lane instead"
		}
	}
	if len(refusals) == 0 {
		return nil
	}
	inUse := func(lane, holding string) error {
		return refuse(ErrInvalid, "lane %s has %s, so %s", lane, holding, refusals[lane]).field("lanes." + lane)
	}
	for record := uint32(1); record <= c.graph.Records(); record++ {
		if lane := c.graph.Head(record).Lane(); refusals[lane] != "" {
			return inUse(lane, "records")
		}
	}
	for _, effect := range c.ledger().Topics() {
		if refusals[effect.Lane] != "" {
			return inUse(effect.Lane, "effects")
		}
	}
	return nil
}
