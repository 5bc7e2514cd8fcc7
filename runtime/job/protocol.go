package job

import (
	"encoding/json"
	"time"

	"evamcp.dev/operator/runtime/command"
)

// What a worker asks of the runtime, below Path. Each request may be repeated with the same effect.
const (
	beginStep    = "begin"    // POST a report; the reply is a briefing
	progressStep = "progress" // POST a report
	inputStep    = "input"    // GET with the index of an input after a slash
	outputStep   = "output"   // PUT with a new file's id after a slash, and its name in the query
	succeedStep  = "succeed"  // POST a report with FileIDs
	failStep     = "fail"     // POST a report with the reason as its Message
	leaveStep    = "leave"    // POST a report, when the worker is stopped from outside
)

const (
	// heartbeatInterval is the longest time between a running worker's reports, and progressInterval the shortest.
	heartbeatInterval = 5 * time.Second
	progressInterval  = 250 * time.Millisecond
)

// report is what a worker says of one attempt.
type report struct {
	Attempt  string   `json:"attempt"`
	Progress int      `json:"progress,omitempty"`
	Message  string   `json:"message,omitempty"`
	FileIDs  []string `json:"fileIds,omitempty"`
	// Final marks a failure that another attempt would repeat.
	Final bool `json:"final,omitempty"`
}

// briefing is the part of a job that came with the call.
type briefing struct {
	Args   json.RawMessage `json:"args"`
	Inputs []command.Input `json:"inputs"`
}

// refusal is the body of every reply that is not a success, as it is for file links.
type refusal struct {
	Message string `json:"error"`
	// Ended is set if the job has an outcome, which it may have got by this very request.
	Ended Phase `json:"ended,omitempty"`

	status int
}

func (r *refusal) Error() string { return r.Message }
