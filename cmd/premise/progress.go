package main

import (
	"cmp"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/premise/premise"
)

// progress draws a bar on standard error for each stage of long work.
type progress struct {
	stage string
	bar   *progressbar.ProgressBar
}

// reporter returns nil if no terminal is there to draw on.
func (p *progress) reporter() func(premise.Progress) {
	if !isTerminal(os.Stderr) {
		return nil
	}
	return p.report
}

func (p *progress) report(now premise.Progress) {
	if p.bar == nil || now.Stage != p.stage {
		p.clear()
		const unknown = -1
		p.stage, p.bar = now.Stage, progressbar.NewOptions(cmp.Or(now.Total, unknown),
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(safe(now.Stage)),
			progressbar.OptionShowCount(), progressbar.OptionSetWidth(30), progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
		)
	}
	_ = p.bar.Set(now.Done) // the work matters more than its picture
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
