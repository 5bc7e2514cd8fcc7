package check

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"evamcp.dev/operator/internal/cli/eva"
	"evamcp.dev/operator/runtime/toolrule"
)

// visibleTools are those that EVA shows to the model.
func (r *run) visibleTools() eva.Tools {
	return slices.DeleteFunc(slices.Clone(r.tools), func(tool eva.Tool) bool { return tool.Name == toolrule.Catalog })
}

func (r *run) examined() Verdict { return passf("tools examined: %d", len(r.visibleTools())) }

// letters makes set_tenant, setTenant and set-tenant the same.
func letters(name string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }), ""))
}

func (r *run) toolNames(context.Context) Verdict {
	choosesTenant := regexp.MustCompile(`^(set|select|switch|choose|use)(current|active|eva)?tenant(id)?$`)
	var faults []string
	seen := map[string]bool{}
	for _, name := range r.visibleTools().Names() {
		switch reserved := toolrule.Reserved(name); {
		case reserved != "":
			faults = append(faults, reserved)
		case seen[name]:
			faults = append(faults, name+" is in the list twice")
		case choosesTenant.MatchString(letters(name)):
			faults = append(faults, name+" lets the model choose the tenant")
		}
		seen[name] = true
	}
	return judge(faults, "rename or remove these tools; the tenant comes only from the connection", r.examined())
}

func (r *run) violations(rule string) (faults []string) {
	for _, tool := range r.visibleTools() {
		for _, violation := range toolrule.Check(tool.InputSchema, r.BusinessFields...) {
			if violation.Kind.Rule() == rule {
				faults = append(faults, fmt.Sprintf("%s: the argument %q asks for %s", tool.Name, violation.Name, violation.Kind))
			}
		}
	}
	return faults
}

func (r *run) businessArguments(context.Context) Verdict {
	return judge(r.violations("R1"), "take the tenant from the connection, and credentials from the server's settings; "+
		"if the argument is business data, give its name to --business-field", r.examined())
}

func (r *run) noFileArguments(context.Context) Verdict {
	return judge(r.violations("F1"), "return an uploadUrl for the file, and take its id as the argument", r.examined())
}

func (r *run) descriptions(context.Context) Verdict {
	var faults []string
	for _, tool := range r.visibleTools() {
		if letters(tool.Description) == "" {
			faults = append(faults, tool.Name+" has none")
		}
	}
	return judge(faults, "say in a sentence what each tool does and when to use it; the model picks tools by that", r.examined())
}
