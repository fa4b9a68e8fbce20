// Package wake tells a background loop that there is work for it.
package wake

// Up wakes whoever waits on a channel with room for one. It never blocks: calls
// that come before the loop has looked count as one.
func Up(loop chan<- struct{}) {
	select {
	case loop <- struct{}{}:
	default:
	}
}
