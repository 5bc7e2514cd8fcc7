package job

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"evamcp.dev/operator/runtime/command"
)

const (
	// patience is how long a worker waits for a runtime that does not answer.
	patience     = time.Hour
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
	// replyTimeout covers the runtime's work once it has a whole request, such as completing an upload to S3.
	replyTimeout = 2 * time.Minute
)

// client is a worker's way to the runtime.
type client struct {
	url, token string
	// transport uses no proxy and follows no redirect, so the token goes nowhere else.
	transport *http.Transport
}

func newClient(assignment *Assignment) *client {
	return &client{assignment.URL, assignment.Token, &http.Transport{
		ResponseHeaderTimeout: replyTimeout, ExpectContinueTimeout: time.Second, DisableCompression: true,
	}}
}

// persist repeats a step through restarts of the runtime, until it succeeds or is refused.
func persist(ctx context.Context, step func() error) error {
	var deadline time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := step()
		switch {
		case err == nil || !passing(err):
			return err
		case deadline.IsZero():
			deadline = time.Now().Add(patience)
		case time.Now().After(deadline):
			return fmt.Errorf("the job's worker could not reach the server for %v: %w", patience, err)
		}
		if sleep(ctx, pause); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

var passingStatuses = []int{
	http.StatusBadRequest, // a transfer that was cut
	http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
	http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// passing reports whether a failure may be gone at the next try. One of the worker's own disk is not.
func passing(err error) bool {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return slices.Contains(passingStatuses, refused.status)
	}
	_, disk := errors.AsType[*fs.PathError](err)
	return !disk
}

// do sends one request, and hands the body of a success to read.
func (c *client) do(ctx context.Context, method, step string, prepare func(*http.Request), read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, c.url+step, nil)
	if err != nil {
		return &refusal{Message: err.Error()}
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	prepare(request)
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices {
		return read(response.Body)
	}
	refused := &refusal{status: response.StatusCode}
	if json.NewDecoder(io.LimitReader(response.Body, maxReportBytes)).Decode(refused) != nil {
		return fmt.Errorf("the server answered %s", response.Status) // cut short, or not the runtime's own reply
	}
	return refused
}

func withBody(request *http.Request, body io.Reader, size int64) {
	if size > 0 {
		request.Body, request.ContentLength = io.NopCloser(body), size
	}
}

func discard(body io.Reader) error {
	_, err := io.Copy(io.Discard, body)
	return err
}

// tell sends a report once.
func (c *client) tell(ctx context.Context, step string, told report, read func(io.Reader) error) error {
	body, _ := json.Marshal(told) // texts and numbers always encode
	return c.do(ctx, http.MethodPost, step, func(r *http.Request) { withBody(r, bytes.NewReader(body), int64(len(body))) }, read)
}

func (c *client) begin(ctx context.Context, attempt string) (brief briefing, err error) {
	err = persist(ctx, func() error {
		return c.tell(ctx, beginStep, report{Attempt: attempt}, func(body io.Reader) error { return json.NewDecoder(body).Decode(&brief) })
	})
	return brief, err
}

// download fetches an input. After a cut, it goes on from where it was.
func (c *client) download(ctx context.Context, index int, in command.Input, dir *os.Root) error {
	file, err := dir.Create(in.Name)
	if err != nil {
		return err
	}
	var have int64
	resume := func(r *http.Request) { r.Header.Set("Range", fmt.Sprintf("bytes=%d-", have)) }
	err = persist(ctx, func() error {
		if have == in.Size {
			return nil
		}
		return c.do(ctx, http.MethodGet, fmt.Sprintf("%s/%d", inputStep, index), resume, func(body io.Reader) error {
			// Hiding ReadFrom keeps the network's errors apart from the disk's.
			n, err := io.CopyN(struct{ io.Writer }{file}, body, in.Size-have)
			have += n
			return err
		})
	})
	return errors.Join(err, file.Close())
}

// upload stores a result under id. If the id is taken, an earlier try arrived and only its reply was lost.
func (c *client) upload(ctx context.Context, id string, output command.Output, contents io.ReaderAt) error {
	err := persist(ctx, func() error {
		return c.do(ctx, http.MethodPut, outputStep+"/"+id+"?name="+url.QueryEscape(output.Name), func(r *http.Request) {
			r.Header.Set("Expect", "100-continue")
			withBody(r, io.NewSectionReader(contents, 0, output.Size), output.Size)
		}, discard)
	})
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusConflict {
		return nil
	}
	return err
}
