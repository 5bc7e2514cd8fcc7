package compile

import (
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/tenant"
)

func TestAValueThatCannotBeReadGetsNoFallback(t *testing.T) {
	const fails = `tenant "main" has no value "extra"`
	for _, test := range []struct{ name, spec, want string }{
		{"never given", ``, "shared"},
		{"given", `values: [{name: extra, value: own}]`, "own"},
		{"from an optional Secret that is gone", `values: [{name: extra, valueFrom: {secretKeyRef: {name: none, key: a, optional: true}}}]`, "shared"},
		{"from a required Secret that is gone", `values: [{name: extra, valueFrom: {secretKeyRef: {name: none, key: a}}}]`, fails},
		{"perhaps in a required object that is gone", `valuesFrom: [{configMapRef: {name: none}}]`, fails},
	} {
		t.Run(test.name, func(t *testing.T) {
			s, _ := Bind(inputOf(t, keyedServer, `[{metadata: {name: main}, spec: {`+test.spec+`}}]`))
			for _, source := range []string{
				`${tenant.values.?extra.orValue("shared")}`,
				`${has(tenant.values.extra) ? tenant.values.extra : "shared"}`,
				`${"extra" in tenant.values ? tenant.values["extra"] : "shared"}`,
			} {
				got, _, err := expr.NewCompiler(expr.Env{}).Text("", source).Optional(&expr.Scope{Tenant: tenant.Detached(s.Tenants[0], "", nil)})
				if err != nil {
					got = err.Error()
				}
				if (err != nil) != (test.want == fails) || !strings.Contains(got, test.want) {
					t.Errorf("%s gave %q, want %q", source, got, test.want)
				}
			}
		})
	}
}
