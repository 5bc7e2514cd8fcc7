package app

// jobs is the sandbox and the job service, which outlive snapshots.
type jobs struct{}

func (a *App) loadJobs(_, _ *generation) error { return nil }

// RunHelper does not return if the process was started as one of the runtime's own helpers. Every main calls it first.
func RunHelper() {}
