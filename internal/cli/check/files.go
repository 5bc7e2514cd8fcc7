package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"evamcp.dev/operator/internal/cli/eva"
	"evamcp.dev/operator/internal/spelling"
)

const (
	// probeOrigin is only compared with links; nothing is ever sent to it.
	probeOrigin = "https://eva-check.invalid:8443"
	probeName   = "evamcp-check.txt"
	probeText   = "This file was sent by evamcp check.\n"
)

func (r *run) toolCall(ctx context.Context) Verdict {
	tool, found := r.tools.Find(r.Tool)
	if !found {
		return Verdict{Fail, []string{fmt.Sprintf("the server lists no tool %q%s", r.Tool, spelling.Hint(r.Tool, r.tools.Names()))}, "evamcp call lists the tools"}
	}
	const fix = "give the arguments that it needs with --arg NAME=VALUE; it must not depend on an earlier call"
	var err error
	if r.arguments, err = tool.ParseArguments(r.Arguments); err != nil {
		return failure(err, fix)
	}
	tool.NameUpload(r.arguments, cmp.Or(r.File, probeName))
	result, err := r.callAs(ctx, eva.As(r.Tenant))
	if err != nil {
		return failure(err, fix)
	}
	r.result = &result
	links := result.Links()
	return passf("%s answered; download links: %d, upload forms: %d", r.Tool, len(links.Downloads), len(links.Uploads))
}

// callAs calls the named tool in a chat of its own.
func (r *run) callAs(ctx context.Context, chat eva.Chat) (eva.Result, error) {
	session, _, err := r.open(ctx, chat)
	if err != nil {
		return eva.Result{}, err
	}
	return session.Call(ctx, r.Tool, r.arguments)
}

func (r *run) download(ctx context.Context) Verdict {
	downloads := r.result.Links().Downloads
	if len(downloads) == 0 {
		return r.noLink("downloadUrl")
	}
	const fix = "return an absolute link that works with a plain GET and no token"
	file, err := r.Server.Fetch(ctx, downloads[0])
	if err != nil {
		return Verdict{Fail, []string{err.Error()}, fix}
	}
	defer file.Close()
	const enough = 16 << 20
	size, err := io.Copy(io.Discard, io.LimitReader(file, enough))
	if err != nil {
		return Verdict{Fail, []string{fmt.Sprintf("it broke off after %d bytes: %v", size, err)}, fix}
	}
	return passf("read %d bytes of %s", size, eva.Excerpt(file.Name))
}

// noLink fails a result that has the link under a name that EVA does not look for.
func (r *run) noLink(name string) Verdict {
	verdict := notTested(r.Tool+" returned no "+name, "")
	for _, payload := range r.result.Payloads() {
		eva.EachObject(payload, func(object map[string]any) {
			for key := range object {
				if key != name && letters(key) == letters(name) {
					verdict = Verdict{Fail, []string{fmt.Sprintf("the result has %q", key)}, "name it exactly " + name}
				}
			}
		})
	}
	return verdict
}

func (r *run) upload(ctx context.Context) Verdict {
	forms := r.result.Links().Uploads
	if len(forms) == 0 {
		return r.noLink("uploadUrl")
	}
	form := forms[0]
	if faults := form.Faults(); len(faults) > 0 {
		return Verdict{Fail, faults, `return uploadUrl, fileName, and either method "POST", encoding "multipart" and fieldName, or method "PUT" and encoding "raw"`}
	}
	err := r.send(ctx, form)
	if status, ok := errors.AsType[*eva.StatusError](err); ok && status.Code == http.StatusUnsupportedMediaType && r.File == "" {
		return notTested("the form is complete, and the server does not take a text file", "give --file one that it takes")
	}
	if err != nil {
		return Verdict{Fail, []string{err.Error()}, "the link must take the file as the form describes, with no token; if the server wants a certain kind of file, give --file"}
	}
	return passf("sent %s by %s, %s", eva.Excerpt(form.FileName), form.Method, form.Encoding)
}

func (r *run) send(ctx context.Context, form eva.Upload) error {
	if r.File == "" {
		return r.Server.Send(ctx, form, strings.NewReader(probeText), int64(len(probeText)))
	}
	file, err := os.Open(r.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return r.Server.Send(ctx, form, file, info.Size())
}

// ownLinks leaves out the links to object storage, which cannot follow the header.
func ownLinks(result eva.Result) (links []string) {
	found := result.Links()
	for _, form := range found.Uploads {
		links = append(links, form.URL)
	}
	for _, file := range found.Downloads {
		links = append(links, file.URL)
	}
	return slices.DeleteFunc(links, eva.Presigned)
}

func (r *run) publicBaseURL(ctx context.Context) Verdict {
	switch {
	case r.Server.Transport == eva.Stdio:
		return notTested("stdio carries no headers", "")
	case len(ownLinks(*r.result)) == 0:
		return notTested(r.Tool+" returned no link to the server itself", "")
	}
	const fix = "when a request has X-Public-Base-Url, start each link with its scheme, host and port"
	chat := eva.As(r.Tenant)
	chat.LinkBase = probeOrigin
	result, err := r.callAs(ctx, chat)
	if err != nil {
		return failure(err, fix)
	}
	links := ownLinks(result)
	if len(links) == 0 {
		return notTested("called again, "+r.Tool+" returned no link", "")
	}
	for _, link := range links {
		if !strings.HasPrefix(link, probeOrigin+"/") {
			return Verdict{Fail, []string{fmt.Sprintf("with the header set to %s, a link starts with %q", probeOrigin, eva.OriginOf(link))}, fix}
		}
	}
	return passf("with the header set to %s, links start with it", probeOrigin)
}
