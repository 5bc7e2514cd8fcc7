package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
)

const (
	// maxResourceBytes leaves room, in etcd's 1.5 MiB, for the record of who manages each field.
	maxResourceBytes = 800 << 10
	// maxAppliedBytes is the most that client-side kubectl apply can keep in its annotation.
	maxAppliedBytes = 256 << 10
	// A model is given every tool in every request, and common model APIs take no more than 128.
	maxModelTools = 128
	maxModelBytes = 128 << 10
	unknownOrigin = "https://api.example.com"
)

// Options say what to import.
type Options struct {
	Choice
	// Name is the McpServer's name. The default comes from the document's title.
	Name string
	// BaseURL is the example tenant's address. The default is the document's first server.
	BaseURL string
}

// Omission is something that the document has and the result does not.
type Omission struct {
	Operation string `json:"operation"`
	// Part is a parameter or a field. It is empty when the whole operation is left out.
	Part   string `json:"part,omitempty"`
	Reason string `json:"reason"`
}

// Result is the resources, and what a person should know of them.
type Result struct {
	Name  string `json:"name"`
	Tools int    `json:"tools"`
	// Resources are the McpServer, the McpTenant and, if it has credentials, its Secret.
	Resources []json.RawMessage `json:"resources"`
	// Values are the names of the tenant's values that hold a placeholder.
	Values   []string   `json:"valuesToFill"`
	LeftOut  []Omission `json:"leftOut"`
	Warnings []string   `json:"warnings"`

	nodes []*node
}

// Import makes a tool of each chosen operation that can be one.
func (d *Document) Import(options Options) (*Result, error) {
	chosen, err := d.Choose(options.Choice)
	if err != nil {
		return nil, err
	}
	var size int
	for _, wanted := range details {
		s := d.newServer(options)
		for _, o := range chosen {
			s.add(o, wanted)
		}
		if size = len(s.resource().appendJSON(nil)); size > maxResourceBytes {
			continue
		}
		if err := s.dropRefusedTools(); err != nil {
			return nil, err
		}
		if len(s.tools) == 0 {
			return nil, fmt.Errorf("no chosen operation can be a tool; %s is left out because %s", s.leftOut[0].Operation, s.leftOut[0].Reason)
		}
		return s.result(wanted != details[0], howToChoose(chosen)), nil
	}
	return nil, fmt.Errorf("the %d operations make a McpServer of %d KiB even with short descriptions, and one may have %d KiB.\n%s",
		len(chosen), size>>10, maxResourceBytes>>10, howToChoose(chosen))
}

// server is a McpServer in the making.
type server struct {
	*Document
	Options
	tools   []*tool
	leftOut []Omission
	notes   []string
}

func (d *Document) newServer(options Options) *server {
	s := &server{Document: d, Options: options}
	s.Name = cmp.Or(s.Name, resourceName(d.root.text("info", "title")))
	if s.BaseURL == "" {
		s.BaseURL = absolute(unknownOrigin, d.address(d.root))
		if strings.HasPrefix(s.BaseURL, unknownOrigin) {
			s.notes = append(s.notes, "the document does not say where the API is; correct the tenant's apiUrl, or give --base-url")
		}
	}
	s.BaseURL = strings.TrimSuffix(s.BaseURL, "/")
	if len(options.Tags)+len(options.Operations) == 0 {
		s.leftOut = slices.Clone(d.unreadable)
		for name := range d.root.get("webhooks").all() {
			s.leftOut = append(s.leftOut, Omission{Operation: "webhook " + name, Reason: "it is a request that the API makes, not one that it takes"})
		}
	}
	return s
}

func (s *server) add(o *Operation, wanted detail) {
	reach, err := s.accessFor(o, s.BaseURL, func(schemes []string) bool {
		return slices.ContainsFunc(s.tools, func(t *tool) bool { return slices.Equal(t.access.schemes, schemes) })
	})
	if o.spec.flag("deprecated") && !s.names(o) {
		err = errors.New("it is deprecated; name it with --operation to import it")
	}
	var made *tool
	if err == nil {
		made, err = s.newTool(o, reach, wanted)
	}
	if err != nil {
		s.leftOut = append(s.leftOut, Omission{Operation: o.String(), Reason: err.Error()})
		return
	}
	s.tools = append(s.tools, made)
}

// dropRefusedTools asks the compiler itself, so that what is written is what the operator accepts.
func (s *server) dropRefusedTools() error {
	var resource v1alpha1.McpServer
	if err := json.Unmarshal(s.resource().appendJSON(nil), &resource); err != nil {
		return err
	}
	_, problems := compile.Program(&resource)
	refused := map[*tool]bool{}
	for _, problem := range problems {
		var index int
		if _, err := fmt.Sscanf(problem.Field, "spec.tools[%d]", &index); err != nil {
			return fmt.Errorf("the document's security schemes cannot be used: %s: %s", problem.Field, problem.Detail)
		}
		if t := s.tools[index]; !refused[t] {
			refused[t] = true
			_, field, _ := strings.Cut(problem.Field, "].")
			s.leftOut = append(s.leftOut, Omission{Operation: t.operation.String(), Reason: fmt.Sprintf("its %s would be refused: %s", field, problem.Detail)})
		}
	}
	s.tools = slices.DeleteFunc(s.tools, func(t *tool) bool { return refused[t] })
	return nil
}

func (s *server) result(shortened bool, advice string) *Result {
	r := &Result{Name: s.Name, Tools: len(s.tools), Values: []string{}, LeftOut: append([]Omission{}, s.leftOut...), nodes: s.resources()}
	for _, resource := range r.nodes {
		r.Resources = append(r.Resources, resource.appendJSON(nil))
	}
	for _, v := range s.values() {
		if v.example == placeholder {
			r.Values = append(r.Values, v.name)
		}
	}
	warnings := slices.Concat(s.warnings, s.notes)
	for _, t := range s.tools {
		r.LeftOut, warnings = append(r.LeftOut, t.omissions...), append(warnings, t.access.remarks...)
	}
	if s.schemes().size() == 0 {
		warnings = append(warnings, "the document names no security scheme; if the API needs credentials, add them to the backend's headers")
	}
	slices.Sort(warnings)
	r.Warnings = append([]string{}, slices.Compact(warnings)...)
	size := len(r.Resources[0])
	if shortened {
		r.Warnings = append(r.Warnings, "descriptions and schemas were cut short so that the McpServer fits in a cluster; with fewer operations they stay whole")
	}
	if size > maxAppliedBytes {
		r.Warnings = append(r.Warnings, fmt.Sprintf("at %d KiB the McpServer is too large for plain kubectl apply; add --server-side", size>>10))
	}
	if size > maxModelBytes || r.Tools > maxModelTools {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d tools in %d KiB are too much for a model, which reads them all in every request; aim for %d tools and %d KiB at most.\n%s",
			r.Tools, size>>10, maxModelTools, maxModelBytes>>10, advice))
	}
	return r
}
