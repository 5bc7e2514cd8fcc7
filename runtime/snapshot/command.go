package snapshot

import "slices"

// Command is a program to run.
type Command struct {
	Run   []Template `json:"run"`
	Env   []EnvVar   `json:"env,omitempty"`
	Stdin Template   `json:"stdin,omitempty"`
}

// EnvVar is one variable of a child process.
type EnvVar struct {
	Name  string   `json:"name"`
	Value Template `json:"value"`
}

// Job is a program that outlives the call that starts it.
type Job struct {
	Command
	Upload          bool   `json:"upload,omitempty"`
	ProgressPattern string `json:"progressPattern"`
	Retries         int    `json:"retries,omitempty"`
}

// HasJobs reports whether any tool is a job.
func (p *Program) HasJobs() bool {
	return slices.ContainsFunc(p.Tools, func(t Tool) bool { return t.Job != nil })
}
