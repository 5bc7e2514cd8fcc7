package eva

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Upload is a form that a tool returns to receive a file (rules F3 and F4).
type Upload struct {
	URL, Method, Encoding, FieldName, FileName string
	// FileID names the file in later calls, on a server that gives one.
	FileID string
}

// Download is a file that a tool hands over (rule F2).
type Download struct{ URL, FileName string }

// Links is what a result asks EVA to move.
type Links struct {
	Uploads   []Upload
	Downloads []Download
}

// Links finds the links at any depth of the result, each once.
func (r Result) Links() Links {
	found := linkFinder{downloads: map[string]int{}, uploads: map[string]bool{}}
	for _, payload := range r.Payloads() {
		EachObject(payload, func(object map[string]any) {
			found.add(func(name string) string { text, _ := object[name].(string); return text })
		})
	}
	return found.Links
}

// EachObject visits every object of a JSON value, outer ones first.
func EachObject(text json.RawMessage, visit func(object map[string]any)) {
	var walk func(value any)
	walk = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(item)
			}
		case map[string]any:
			visit(value)
			for _, name := range slices.Sorted(maps.Keys(value)) {
				walk(value[name])
			}
		}
	}
	var root any
	if json.Unmarshal(text, &root) == nil {
		walk(root)
	}
}

type linkFinder struct {
	Links
	downloads map[string]int
	uploads   map[string]bool
}

func (f *linkFinder) add(field func(name string) string) {
	if link := field("uploadUrl"); link != "" && !f.uploads[link] {
		f.uploads[link] = true
		f.Uploads = append(f.Uploads, Upload{link, field("method"), field("encoding"), field("fieldName"), field("fileName"), field("fileId")})
	}
	if link := field("downloadUrl"); link != "" {
		if _, known := f.downloads[link]; !known {
			f.downloads[link] = len(f.Downloads)
			f.Downloads = append(f.Downloads, Download{URL: link})
		}
		if name := field("fileName"); name != "" {
			f.Downloads[f.downloads[link]].FileName = name
		}
	}
}

// Faults says how the form departs from the two that EVA can send.
func (u Upload) Faults() []string {
	var faults []string
	if _, err := ParseLink(u.URL); err != nil {
		faults = append(faults, "uploadUrl "+err.Error())
	}
	switch {
	case u.Method == http.MethodPost && u.Encoding == "multipart":
		if u.FieldName == "" {
			faults = append(faults, "fieldName is missing")
		}
	case u.Method != http.MethodPut || u.Encoding != "raw":
		faults = append(faults, fmt.Sprintf("method is %q and encoding is %q", u.Method, u.Encoding))
	}
	if u.FileName == "" {
		faults = append(faults, "fileName is missing")
	}
	return faults
}

// ParseLink refuses what EVA could not fetch. Its error leaves out the link, which is a credential.
func ParseLink(link string) (*url.URL, error) {
	address, err := url.Parse(link)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("is not an absolute http or https address (it starts with %.12q)", link)
	}
	return address, nil
}

// OriginOf returns the part of a link that is safe to show.
func OriginOf(link string) string {
	address, err := ParseLink(link)
	if err != nil {
		return fmt.Sprintf("%.12s", link)
	}
	return origin(address)
}

// Presigned reports whether a link goes straight to object storage, whose signature fixes its host.
func Presigned(link string) bool {
	_, text, _ := strings.Cut(link, "?")
	query, _ := url.ParseQuery(text) // the readable parameters are enough
	for name := range query {
		if name = strings.ToLower(name); strings.HasSuffix(name, "signature") || name == "sig" {
			return true
		}
	}
	return false
}

// Job is the state of long work (rule F7).
type Job struct {
	// ID is as the server wrote it, a string or a number.
	ID       json.RawMessage
	Status   string
	Progress float64
	Message  string
}

// Job reads a start or status result. Its ID is nil if the result names no job.
func (r Result) Job() Job {
	var fields object
	if payloads := r.Payloads(); len(payloads) == 0 || json.Unmarshal(payloads[0], &fields) != nil {
		return Job{}
	}
	job := Job{ID: fields["jobId"], Status: fields.text("status"), Message: fields.text("message")}
	if failure := fields.text("error"); failure != "" {
		job.Message = failure
	}
	_ = json.Unmarshal(fields["progress"], &job.Progress) // progress is optional
	return job
}

// Succeeded knows the words that hand-written servers use, as well as ours.
func (j Job) Succeeded() bool {
	return slices.Contains([]string{"succeeded", "success", "completed", "complete", "done", "finished", "ready"}, strings.ToLower(j.Status))
}

// Failed reports whether the job ended without a result.
func (j Job) Failed() bool {
	return slices.Contains([]string{"failed", "error", "cancelled", "canceled", "expired"}, strings.ToLower(j.Status))
}
