package main

import (
	"os"

	"github.com/pkg/profile"
	"github.com/spf13/pflag"
)

// profiles are the hidden flags that profile any command.
type profiles struct {
	cpu, heap string
	running   interface{ Stop() }
}

func (p *profiles) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.cpu, "cpu-profile", "", "write cpu.pprof to this folder")
	flags.StringVar(&p.heap, "heap-profile", "", "write mem.pprof to this folder")
	flags.Lookup("cpu-profile").Hidden = true
	flags.Lookup("heap-profile").Hidden = true
}

func (p *profiles) start() error {
	mode, dir := profile.CPUProfile, p.cpu
	switch {
	case p.cpu != "" && p.heap != "":
		return usagef("give --cpu-profile or --heap-profile, not both")
	case p.heap != "":
		mode, dir = profile.MemProfile, p.heap
	case p.cpu == "":
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	p.running = profile.Start(mode, profile.ProfilePath(dir), profile.Quiet, profile.NoShutdownHook)
	return nil
}

func (p *profiles) stop() {
	if p.running != nil {
		p.running.Stop()
	}
}
