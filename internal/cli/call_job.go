package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"evamcp.dev/operator/internal/cli/eva"
	"evamcp.dev/operator/internal/cli/local"
)

const (
	ownStatusTool  = "get_job_status"
	firstPoll      = 50 * time.Millisecond
	slowestPoll    = 2 * time.Second
	outagePatience = time.Minute
)

// followJob asks for the status of the job that a result names until it ends, and returns the last answer.
func (c *caller) followJob(ctx context.Context, result eva.Result) (eva.Result, error) {
	job := result.Job()
	id := job.ID
	if id == nil || job.Succeeded() || job.Failed() {
		return result, nil
	}
	tool, argument, found := c.findStatusTool()
	if !found {
		notef(c.cmd, "The result names a job; to follow it, give --status-tool a tool that takes jobId.")
		return result, nil
	}
	for pause := firstPoll; ; pause = min(pause*3/2, slowestPoll) {
		status, err := c.askStatus(ctx, tool, eva.Arguments{argument: id})
		if err != nil {
			return result, err
		}
		switch result, job = status, status.Job(); {
		case job.Failed():
			return result, fmt.Errorf("the job ended as %s", strings.TrimSuffix(job.Status+": "+job.Message, ": "))
		case job.Succeeded(), job.Status == "" && len(result.Links().Downloads) > 0:
			return result, nil
		}
		c.progress.showf("Job %s: %.0f%% %s", job.Status, job.Progress, job.Message)
		if err := local.Wait(ctx, pause); err != nil {
			return result, err
		}
	}
}

// askStatus waits out a restart of the server, which a job and a Streamable HTTP session both survive.
func (c *caller) askStatus(ctx context.Context, tool string, arguments eva.Arguments) (eva.Result, error) {
	for deadline := time.Now().Add(outagePatience); ; {
		status, err := c.call(ctx, tool, arguments)
		if err == nil || eva.Refused(err) || c.server.Transport != eva.StreamableHTTP || time.Now().After(deadline) || ctx.Err() != nil {
			return status, err
		}
		c.progress.showf("The server does not answer; trying again")
		if err := local.Wait(ctx, slowestPoll); err != nil {
			return status, err
		}
	}
}

func (c *caller) findStatusTool() (name, argument string, found bool) {
	names := []string{c.statusTool}
	if c.statusTool == "" {
		names = slices.DeleteFunc(c.tools.Names(), func(name string) bool { return !strings.Contains(strings.ToLower(name), "status") })
		if len(names) > 1 {
			names = slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(strings.ToLower(name), "job") })
		}
		if len(names) > 1 {
			names = []string{ownStatusTool}
		}
	}
	for _, name := range names {
		tool, _ := c.tools.Find(name)
		for _, argument := range []string{"jobId", "job_id"} {
			if _, declared := tool.Parameter(argument); declared {
				return name, argument, true
			}
		}
	}
	return "", "", false
}
